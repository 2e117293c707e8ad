name: programme
description: A weekly pentest of each site, in its own night hours.
runtime: nodejs
