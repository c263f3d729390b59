siteId: seoul-01
