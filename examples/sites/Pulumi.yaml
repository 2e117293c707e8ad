name: sites
description: One component for each site, with networks from an IPAM export, across two regions.
runtime: nodejs
