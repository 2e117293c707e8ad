name: sites
description: One template for each site's scope file, across two regions.
runtime: nodejs
