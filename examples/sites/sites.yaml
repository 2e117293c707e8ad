# To add a site, add an entry. Its networks are those of ipam.csv that lie in its block.
austin: { region: us, block: 10.1.0.0/16 }
denver: { region: us, block: 10.2.0.0/16, maximumRunTime: 480 }
berlin: { region: eu, block: [10.3.0.0/16, "2001:db8:3::/48"] }
