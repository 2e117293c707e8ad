name: pulumi-pentest
description: The quickstart. `npm start` runs it against the sandbox.
runtime: nodejs
main: examples/quickstart/
