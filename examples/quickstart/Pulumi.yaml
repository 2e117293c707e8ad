name: quickstart
description: One template and one pentest launched from it.
runtime: nodejs
