# To add a site, add an entry. Its networks are the rows of ipam.csv that have its name as their Site.
austin: { region: us }
denver: { region: us, maximumRunTime: 480 }
berlin: { region: eu }
