//! The stores that workloads keep their data in.

use eksctl_engine::Input;

use super::cluster::ControlPlane;
use super::network::Network;
use super::{Built, Context};

/// Every section is built even after one halts, so that their questions and errors come together.
pub fn build(_cx: &mut Context, _network: &Network, _cluster: &ControlPlane) -> Built {
    let sections = [
        Ok(()),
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
