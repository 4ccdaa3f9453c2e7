//! DNS zones and their records.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A Route 53 hosted zone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name", "domain"], "x-identity" = ["name"]))]
pub struct DnsZone {
    /// Its name inside the file.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// Its domain, such as `shop.example.com`.
    #[schemars(extend("x-format" = "domain"))]
    pub domain: String,
    /// Answers only inside the cluster's VPC. Default: false.
    pub private: Option<bool>,
    /// Looks the zone up by its domain, and manages only the `records` given here. Default: false.
    pub existing: Option<bool>,
    /// The id of the existing zone, for when several have this domain.
    #[schemars(extend("x-format" = "identifier"))]
    pub id: Option<String>,
    /// The name of another of `dnsZones`, which gets the NS record that delegates to this one. Default: none.
    #[schemars(extend("x-format" = "name"))]
    pub parent: Option<String>,
    /// Its records. Those that others put there are left alone.
    pub records: Vec<DnsRecord>,
    /// Its tags, over those of `metadata`.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}

impl DnsZone {
    /// The whole name of one of its records, in lower case and with no final dot.
    pub fn full_name(&self, record: &DnsRecord) -> String {
        let name = record.name.trim_end_matches('.').to_ascii_lowercase();
        match name.as_str() {
            "@" => self.domain.clone(),
            _ if self.contains(&name) || record.name.ends_with('.') => name,
            _ => format!("{name}.{}", self.domain),
        }
    }

    /// Whether a whole name is its domain or lies below it.
    pub fn contains(&self, name: &str) -> bool {
        name.strip_suffix(&self.domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    }
}

/// The answers for one name and type.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name", "type"], "x-identity" = ["name", "type"]))]
pub struct DnsRecord {
    /// Such as `www`, `*.apps` or a whole name; `@` is the domain itself.
    #[schemars(extend("x-format" = "identifier"))]
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub record_type: DnsRecordType,
    /// Its answers. Those of a TXT record are written without quotes, at any length.
    #[schemars(length(max = 400), extend("x-references" = true))]
    pub values: Vec<String>,
    /// For how many seconds resolvers may remember it. Default: 300.
    pub ttl: Option<u32>,
    /// Answers with the addresses of a load balancer or the like, in place of `values`.
    pub alias: Option<DnsAlias>,
}

/// The types of record.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum DnsRecordType {
    /// IPv4 addresses.
    #[default]
    A,
    /// IPv6 addresses.
    Aaaa,
    /// Who may issue certificates.
    Caa,
    /// Another name.
    Cname,
    /// The signing key of a delegated zone.
    Ds,
    /// Mail servers.
    Mx,
    /// The name servers of a delegated zone.
    Ns,
    /// The name for an address.
    Ptr,
    /// The hosts and ports of a service.
    Srv,
    /// Text.
    Txt,
}

/// What an alias record points at.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["target", "zoneID"]))]
pub struct DnsAlias {
    /// The target's host name.
    #[schemars(extend("x-format" = "domain", "x-references" = true))]
    pub target: String,
    /// The id of the hosted zone that the target is in.
    #[serde(rename = "zoneID")]
    #[schemars(extend("x-format" = "identifier", "x-references" = true))]
    pub zone_id: String,
}
