//! The stores that workloads keep their data in.

mod buckets;
mod caches;
mod continuity;
mod databases;
mod file_systems;
mod keys;
mod placement;
mod queues;
mod registries;
pub mod resource_policy;
pub mod secrets;
mod zones;

pub use databases::check_plan;
use eksctl_engine::Input;

use super::cluster::ControlPlane;
use super::network::Network;
use super::{Built, Context};

/// Every section is built even after one halts, so that their questions and errors come together.
pub fn build(cx: &mut Context, network: &Network, cluster: &ControlPlane) -> Built {
    let site = placement::Site { network, cluster };
    let sections = [
        keys::build(cx),
        buckets::build(cx),
        queues::build(cx),
        registries::build(cx),
        zones::build(cx, network),
        secrets::build(cx),
        file_systems::build(cx, site),
        databases::build(cx, site),
        caches::build(cx, site),
    ];
    sections.into_iter().collect()
}

/// The ARN for a field of the format `key`: the name of one of `keys`, an ARN, or a reference to one.
pub fn key_arn(cx: &Context, name_or_arn: &str) -> Input {
    match cx.config.keys.iter().any(|key| key.name == name_or_arn) {
        true => cx.reference(&format!("keys.{name_or_arn}.arn")),
        false => cx.text(name_or_arn),
    }
}

/// In lower case, with one `-` between words and no other punctuation.
fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}
