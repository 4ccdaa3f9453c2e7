//! `fileSystems`: EFS. Only the mount targets know the VPC, so `destroy` can keep the rest.

use std::collections::BTreeMap;

use eksctl_config::FileSystem as Wish;
use eksctl_engine::Address;
use serde_json::{Value, json};

use super::continuity;
use super::placement::Site;
use crate::build::context::text_of;
use crate::build::{Built, Context};
use crate::kinds::file_system::{FileSystem, MountTarget};
use crate::policy;

pub fn build(cx: &mut Context, site: Site) -> Built {
    cx.each(&cx.config.file_systems, |cx, wish| file_system(cx, site, wish)).map(drop)
}

fn file_system(cx: &mut Context, site: Site, wish: &Wish) -> Built {
    let address = Address::from("fileSystems").child(&wish.name);
    let current_key = cx.snapshot.live::<FileSystem>(&address).and_then(|live| live.key_arn);
    let mut tags = cx.named_tags(&wish.name);
    tags.extend(wish.tags.clone());
    tags.extend(wish.aws_name.clone().map(|name| ("Name".to_owned(), name)));
    let spec = FileSystem {
        throughput_mode: text_of(wish.throughput_mode.unwrap_or_default()),
        infrequent_access_after_days: wish.infrequent_access_after_days,
        backups: wish.backups != Some(false),
        policy: if wish.tls == Some(false) { Value::Null } else { tls_only() },
        key_arn: continuity::key(cx, &address, wish.key.as_deref(), current_key.as_deref())?,
        tags,
    };
    let file_system_id = cx.graph.add(&address, spec).id();
    let group = site.security_group(cx, &address, &wish.network, FileSystem::TCP_PORT);

    let mut zones = BTreeMap::new();
    for place in site.places(cx, &address, &wish.network, 1)? {
        if zones.contains_key(&place.zone) && !wish.network.subnet_ids.is_empty() {
            let message = format!("two of these subnets are in {}, and EFS takes one in each zone", place.zone);
            return Err(cx.reject(address.child("network.subnetIDs").as_str(), message, "leave one out"));
        }
        zones.entry(place.zone).or_insert(place.subnet_id);
    }
    for (zone, subnet_id) in zones {
        let (file_system_id, security_group_ids) = (file_system_id.clone(), vec![group.clone()]);
        let at = address.child("mountTargets").child(&zone);
        cx.graph.add(at, MountTarget { file_system_id, zone, subnet_id, security_group_ids });
    }
    Ok(())
}

/// Any policy ends the default of admitting whoever reaches a mount target, so the first statement brings that back.
fn tls_only() -> Value {
    let actions =
        ["ClientMount", "ClientWrite", "ClientRootAccess"].map(|action| format!("elasticfilesystem:{action}"));
    let statement = |effect, actions: Value, key: &str, value| json!({"Effect": effect, "Principal": {"AWS": "*"}, "Action": actions, "Condition": {"Bool": {key: value}}});
    policy::document([
        statement("Allow", json!(actions), "elasticfilesystem:AccessedViaMountTarget", "true"),
        statement("Deny", json!("*"), "aws:SecureTransport", "false"),
    ])
}
