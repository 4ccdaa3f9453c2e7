# not-on: localstack
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}

dnsZones:
  - {name: company, domain: example.com, existing: true}
  - name: public
    domain: shop.example.com
    parent: company
    records:
      - {name: "@", type: TXT, values: ['v=spf1 "-all"', "parent=${{ dnsZones.company.id }}"]}
      - {name: "*.apps", type: CNAME, values: [old.example.net]}
      - {name: www, type: A, values: [192.0.2.1, 192.0.2.2]}
  - name: inner
    domain: shop.internal
    private: true
    records:
      - {name: api, type: A, values: [10.0.0.1]}
