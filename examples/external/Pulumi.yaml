name: external
description: An external pentest that starts paused and is then resumed.
runtime: nodejs
