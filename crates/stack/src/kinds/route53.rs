//! Hosted zones and their records. Every name is in lower case, with no final dot.

use std::collections::BTreeSet;

use eksctl_engine::{Guard, Output, Rules, Tags};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::case_blind;

/// A hosted zone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Zone {
    pub domain: String,
    pub private: bool,
    /// A map from the id of each VPC that a private zone answers in to that VPC's region.
    pub vpcs: Value,
    /// The records that the file puts there, as [`Record::label`] gives them. Any other is somebody's data.
    pub own_records: BTreeSet<String>,
    pub tags: Tags,
}

impl Zone {
    pub const ARN: Output<Self> = Output::new("arn");
    pub const DOMAIN: Output<Self> = Output::new("domain");
    /// With commas between them. Empty for a private zone.
    pub const NAME_SERVERS: Output<Self> = Output::new("nameServers");
    /// Route 53 gives every public zone four.
    pub const EACH_NAME_SERVER: [Output<Self>; 4] = [
        Output::new("nameServer1"),
        Output::new("nameServer2"),
        Output::new("nameServer3"),
        Output::new("nameServer4"),
    ];
}

kind!(
    Zone,
    "route53.zone",
    Rules::new()
        .tagged()
        .replaces(&["domain", "private"])
        .keyed(&["vpcs"])
        .settings(&["ownRecords"])
        .guard(Guard::Data)
        .self_sufficient()
        .takes(5, 5, 2)
);

/// Somebody else's zone, which is only read. It has the outputs of a [`Zone`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExistingZone {
    pub id: String,
    pub domain: String,
    pub private: bool,
}

kind!(ExistingZone, "route53.existing-zone", Rules::new().claims(&["id"]).replaces(&["domain", "private"]).looked_up());

/// The answers for one name and type.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record<I = String> {
    pub zone_id: I,
    pub name: String,
    pub record_type: String,
    /// An alias has none.
    pub ttl: Option<u32>,
    /// Those of a TXT record are plain text, without quotes.
    pub values: Vec<I>,
    pub alias_target: Option<I>,
    pub alias_zone_id: Option<I>,
}

impl Record {
    /// What tells a record from the others in its zone.
    pub fn label(name: &str, record_type: &str) -> String {
        format!("{name} {record_type}")
    }
}

kind!(
    Record<I>,
    "route53.record",
    Rules::new()
        .claims(&["zoneId", "name", "recordType"])
        .unordered(&["values"])
        .normalised("aliasTarget", case_blind)
        .accessory()
        .takes(1, 1, 1)
);
