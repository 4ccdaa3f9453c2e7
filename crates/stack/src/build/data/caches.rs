//! `caches`: ElastiCache replication groups with their tokens, subnet groups and security groups.

use eksctl_config::Cache as Wish;
use eksctl_engine::{Address, Input};

use super::continuity::{self, choose, fits, identifier, must_match, numbers};
use super::placement::Site;
use super::secrets;
use crate::build::context::text_of;
use crate::build::{Built, Context};
use crate::kinds::cache::{Cache, CacheSnapshot, CacheSubnets, Tls};
use crate::kinds::secret::{Secret, Source};
use crate::queries::stores::{CacheVersions, GivenCacheSnapshot};

pub fn build(cx: &mut Context, site: Site) -> Built {
    cx.each(&cx.config.caches, |cx, wish| cache(cx, site, wish)).map(drop)
}

fn cache(cx: &mut Context, site: Site, wish: &Wish) -> Built {
    let (address, engine) = (Address::from("caches").child(&wish.name), text_of(wish.engine));
    let (pinned, exists) = (cx.snapshot.pinned::<Cache>(&address), cx.snapshot.is_sound(&address));
    let replicas = wish.replicas.unwrap_or(0);
    let places = site.places(cx, &address, &wish.network, if replicas > 0 { 2 } else { 1 });
    let snapshot = if exists { None } else { snapshot(cx, &address, wish)? };
    let (prior_engine, prior_version, prior_key) = match (&snapshot, &pinned) {
        (Some((_, from)), _) => (&*from.engine, &*from.version, from.key_arn.as_deref()),
        (None, Some(pinned)) => (&*pinned.engine, &*pinned.version, pinned.key_arn.as_deref().filter(|_| exists)),
        (None, None) => ("", "", None),
    };
    let key_arn = continuity::key(cx, &address, wish.key.as_deref(), prior_key)?;
    // Valkey reads what Redis wrote, but not the other way round.
    if let Some((id, from)) = snapshot.as_ref().filter(|(_, from)| from.engine != "redis") {
        must_match(cx, &address, id, "engine", &engine, &from.engine)?;
    }
    let prior = Some(prior_version).filter(|_| prior_engine == engine);
    let version = version(cx, &address, wish, prior, exists || snapshot.is_some())?;

    let restore_from = match exists {
        true => wish.restore_from.clone(),
        false => snapshot.map(|(id, _)| id),
    };
    let source = if exists { pinned.as_ref().and_then(|p| p.restore_from.as_ref()) } else { restore_from.as_ref() };
    continuity::remark(cx, &address, exists, wish.restore_from.as_ref(), source);

    let derived = identifier(cx, &wish.name, Cache::MAX_NAME);
    let (tags, group) = (cx.tags(&wish.tags), address.child("subnetGroup"));
    let subnets = CacheSubnets {
        name: cx.snapshot.pinned::<CacheSubnets>(&group).map_or_else(|| derived.clone(), |pinned| pinned.name),
        vpc_id: site.network.vpc_id.clone(),
        subnet_ids: places?.into_iter().map(|place| place.subnet_id).collect(),
        tags: tags.clone(),
    };
    let (auth_secret_arn, auth_version) = wish.has_auth().then(|| token(cx, &address, wish, key_arn.clone())).unzip();
    let spec = Cache {
        name: wish.aws_name.clone().or(pinned.map(|pinned| pinned.name)).unwrap_or(derived),
        engine,
        version,
        node_type: wish.node_type.clone(),
        replicas,
        failover: replicas > 0,
        tls: if wish.tls == Some(false) { Tls::Off } else { Tls::Required },
        auth: wish.has_auth(),
        auth_secret_arn,
        auth_version,
        backup_retention_days: wish.backup_retention_days.unwrap_or(7),
        key_arn,
        subnet_group: cx.graph.add(group, subnets).id(),
        security_group_ids: vec![site.security_group(cx, &address, &wish.network, Cache::TCP_PORT)],
        restore_from,
        tags,
    };
    cx.graph.add(address, spec);
    Ok(())
}

/// Its own final snapshot is newer than the one that it was first made from.
fn snapshot(cx: &mut Context, address: &Address, wish: &Wish) -> Built<Option<(String, CacheSnapshot)>> {
    let last = continuity::final_snapshot(cx, address, |snapshot: &CacheSnapshot| snapshot.taken);
    let (None, Some(name)) = (&last, &wish.restore_from) else { return Ok(last) };
    match cx.ask(GivenCacheSnapshot(name.clone()))? {
        Some(snapshot) => Ok(Some((name.clone(), snapshot))),
        None => {
            let message = format!("there is no snapshot {name}");
            Err(cx.reject(address.child("restoreFrom").as_str(), message, "check its account and region"))
        }
    }
}

fn version(cx: &mut Context, address: &Address, wish: &Wish, prior: Option<&str>, has_data: bool) -> Built<String> {
    let (engine, wanted) = (text_of(wish.engine), wish.version.as_deref());
    if let Some(prior) = prior.filter(|prior| wanted.is_none_or(|wanted| fits(prior, wanted))) {
        return Ok(prior.to_owned());
    }
    let mut offer = cx.ask(CacheVersions { engine: engine.clone() })?;
    let Some(prior) = prior.filter(|_| has_data) else {
        return choose(cx, address, wanted, offer, &format!("of {engine} that ElastiCache offers"));
    };
    offer.versions.retain(|version| numbers(version) > numbers(prior));
    offer.default = None;
    choose(cx, address, wanted, offer, &format!("that {engine} {prior} can move to"))
}

/// The ARN and the version of the secret that holds the token.
fn token(cx: &mut Context, cache: &Address, wish: &Wish, key_arn: Option<Input>) -> (Input, Input) {
    let address = cache.child("authToken");
    let spec = Secret {
        description: "The token of an ElastiCache cache".to_owned(),
        key_arn,
        tags: cx.tags(&wish.tags),
        ..secrets::spec(
            cx,
            &address,
            &format!("caches/{}", wish.name),
            Some(Source::Random { length: 64, symbols: false }),
        )
    };
    let secret = cx.graph.add(address, spec);
    (secret.id(), secret.get(Secret::VERSION))
}
