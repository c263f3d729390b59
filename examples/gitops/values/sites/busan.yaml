siteId: busan-02
