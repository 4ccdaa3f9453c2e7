# allow-destroy: dnsZones.inner
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}

dnsZones:
  - {name: company, domain: example.com, existing: true}
  - name: public
    domain: shop.example.com
    parent: company
    records:
      - {name: "*.apps", type: CNAME, values: [new.example.net], ttl: 60}
      - {name: www, type: A, alias: {target: web-1.us-west-2.elb.amazonaws.com, zoneID: Z1H1FL5HABSF5}}
  - name: inner
    domain: shop.private
    private: true
    records:
      - {name: api, type: A, values: [10.0.0.1]}
