//! `databases`: RDS instances with their subnet, parameter and security groups.

use eksctl_config::{Database as Wish, DatabaseEngine, Loaded, Report};
use eksctl_engine::{Action, Address, Input, Kind, Plan};

use super::continuity::{self, choose, fits, identifier, must_match};
use super::placement::Site;
use crate::build::context::text_of;
use crate::build::{Built, Context};
use crate::kinds::database::{Database, DatabaseParameters, DatabaseSnapshot, DatabaseSubnets};
use crate::queries::stores::{DatabaseUpgrades, DatabaseVersions, GivenDatabaseSnapshot, Offer};

/// What the data has already: in the instance, or in the snapshot that it comes from.
struct Prior {
    version: String,
    storage_gib: u32,
    username: String,
    key_arn: Option<String>,
}

pub fn build(cx: &mut Context, site: Site) -> Built {
    cx.each(&cx.config.databases, |cx, wish| database(cx, site, wish)).map(drop)
}

fn database(cx: &mut Context, site: Site, wish: &Wish) -> Built {
    let (address, engine) = (Address::from("databases").child(&wish.name), text_of(wish.engine));
    let pinned = cx.snapshot.pinned::<Database>(&address);
    let exists = cx.snapshot.is_sound(&address);
    let snapshot = if exists { None } else { snapshot(cx, &address, wish)? };
    let prior = match (&snapshot, pinned.clone().filter(|pinned| pinned.engine == engine)) {
        (Some((_, from)), _) => {
            let DatabaseSnapshot { version, storage_gib, username, key_arn, .. } = from.clone();
            Some(Prior { version, storage_gib, username, key_arn })
        }
        (None, Some(Database { version, storage_gib, username, key_arn, .. })) => {
            Some(Prior { version, storage_gib, username, key_arn: key_arn.filter(|_| exists) })
        }
        (None, None) => None,
    };
    let places = site.places(cx, &address, &wish.network, 2);
    let key_arn =
        continuity::key(cx, &address, wish.key.as_deref(), prior.as_ref().and_then(|p| p.key_arn.as_deref()))?;
    if let Some((id, from)) = &snapshot {
        check_restorable(cx, &address, wish, key_arn.as_ref(), id, from)?;
    }
    let version =
        version(cx, &address, wish, prior.as_ref().map(|prior| &*prior.version), exists || snapshot.is_some())?;
    let storage_gib = storage(cx, &address, wish, prior.as_ref().map_or(0, |prior| prior.storage_gib));

    let restore_from = match exists {
        true => wish.restore_from.clone(),
        false => snapshot.map(|(id, _)| id),
    };
    let source = if exists { pinned.as_ref().and_then(|p| p.restore_from.as_ref()) } else { restore_from.as_ref() };
    continuity::remark(cx, &address, exists, wish.restore_from.as_ref(), source);
    if exists && wish.database.is_some() && wish.database != cx.snapshot.output(&address, Database::DATABASE) {
        cx.graph.notice(&address, "`database` counts only when the instance is created; make another with SQL");
    }

    let derived = identifier(cx, &wish.name, Database::MAX_NAME);
    let (tags, group) = (cx.tags(&wish.tags), address.child("subnetGroup"));
    let subnets = DatabaseSubnets {
        name: cx.snapshot.pinned::<DatabaseSubnets>(&group).map_or_else(|| derived.clone(), |pinned| pinned.name),
        vpc_id: site.network.vpc_id.clone(),
        subnet_ids: places?.into_iter().map(|place| place.subnet_id).collect(),
        tags: tags.clone(),
    };
    let default_user = if wish.engine == DatabaseEngine::Postgres { "postgres" } else { "admin" };
    let spec = Database {
        name: wish.aws_name.clone().or(pinned.map(|pinned| pinned.name)).unwrap_or(derived),
        engine,
        minor_upgrades: wish.version.as_deref().is_none_or(|version| version == wish.engine.major(version)),
        instance_class: wish.instance_class.clone(),
        storage_gib,
        max_storage_gib: wish.max_storage_gib.filter(|most| *most > storage_gib),
        database: wish.database.clone(),
        username: wish.username.clone().or(prior.map(|prior| prior.username)).unwrap_or(default_user.to_owned()),
        managed_password: true,
        iam_authentication: wish.iam_authentication == Some(true),
        port: wish.engine.port(),
        public: false,
        multi_az: wish.multi_az == Some(true),
        backup_retention_days: wish.backup_retention_days.unwrap_or(7),
        tags_on_snapshots: true,
        deletion_protection: wish.deletion_protection == Some(true),
        key_arn,
        subnet_group: cx.graph.add(group, subnets).id(),
        parameter_group: parameters(cx, &address, wish, &version),
        security_group_ids: vec![site.security_group(cx, &address, &wish.network, wish.engine.port())],
        version,
        restore_from,
        tags,
    };
    cx.graph.add(address, spec);
    Ok(())
}

/// Its own final snapshot is newer than the one that it was first made from.
fn snapshot(cx: &mut Context, address: &Address, wish: &Wish) -> Built<Option<(String, DatabaseSnapshot)>> {
    let last = continuity::final_snapshot(cx, address, |snapshot: &DatabaseSnapshot| snapshot.taken);
    let (None, Some(id)) = (&last, &wish.restore_from) else { return Ok(last) };
    let (message, hint) = match cx.ask(GivenDatabaseSnapshot(id.clone()))? {
        Some(snapshot) if snapshot.key_arn.is_some() => return Ok(Some((id.clone(), snapshot))),
        Some(_) => (format!("the snapshot {id} is not encrypted"), "copy it with a key, and name the copy"),
        None => (format!("there is no snapshot {id}"), "check its region; one of another account needs its ARN"),
    };
    Err(cx.reject(address.child("restoreFrom").as_str(), message, hint))
}

fn check_restorable(
    cx: &mut Context,
    address: &Address,
    wish: &Wish,
    key_arn: Option<&Input>,
    id: &str,
    from: &DatabaseSnapshot,
) -> Built {
    must_match(cx, address, id, "engine", &text_of(wish.engine), &from.engine)?;
    let major = wish.engine.major(wish.version.as_ref().unwrap_or(&from.version));
    must_match(cx, address, id, "version", major, wish.engine.major(&from.version))?;
    must_match(cx, address, id, "username", wish.username.as_ref().unwrap_or(&from.username), &from.username)?;
    continuity::must_keep_key(cx, address, id, key_arn, from.key_arn.as_deref())
}

/// The full version. RDS moves the minor one, so whatever is there stays for as long as it fits the file.
fn version(cx: &mut Context, address: &Address, wish: &Wish, prior: Option<&str>, has_data: bool) -> Built<String> {
    let (engine, wanted) = (text_of(wish.engine), wish.version.as_deref());
    match prior {
        Some(prior) if wanted.is_none_or(|wanted| fits(prior, wanted)) => Ok(prior.to_owned()),
        Some(prior) if has_data => {
            let versions = cx.ask(DatabaseUpgrades { engine: engine.clone(), version: prior.to_owned() })?;
            choose(
                cx,
                address,
                wanted,
                Offer { versions, default: None },
                &format!("that {engine} {prior} can move to"),
            )
        }
        _ => {
            let offer = cx.ask(DatabaseVersions { engine: engine.clone() })?;
            choose(cx, address, wanted, offer, &format!("of {engine} that RDS offers"))
        }
    }
}

/// Storage never shrinks, and grows by a tenth or more.
fn storage(cx: &mut Context, address: &Address, wish: &Wish, prior: u32) -> u32 {
    let wanted = wish.storage_gib.unwrap_or(Wish::DEFAULT_STORAGE_GIB);
    if wanted > prior {
        return wanted.max((prior * 11).div_ceil(10));
    }
    if wanted < prior && wish.storage_gib.is_some() && wish.max_storage_gib.is_none() {
        cx.graph.notice(address, format!("storageGiB is {wanted}, but it has {prior} and RDS cannot shrink it"));
    }
    prior
}

/// Each major version has a group of its own, so an upgrade makes the new one before the old one goes.
fn parameters(cx: &mut Context, database: &Address, wish: &Wish, version: &str) -> Input {
    let (address, family) = (database.child("parameters"), text_of(wish.engine) + wish.engine.major(version));
    let pinned = cx.snapshot.pinned::<DatabaseParameters>(&address).filter(|pinned| pinned.family == family);
    let name = pinned.map_or_else(|| identifier(cx, &format!("{}-{family}", wish.name), 255), |pinned| pinned.name);
    let mut parameters = wish.parameters.clone();
    parameters.insert(wish.engine.tls_parameter().to_owned(), u8::from(wish.tls != Some(false)).to_string());
    let spec = DatabaseParameters { name, family, parameters, tags: cx.tags(&wish.tags) };
    cx.graph.add(address, spec).id()
}

/// RDS would refuse a protected instance only after much else had gone, so the plan refuses first.
pub fn check_plan(loaded: &Loaded, plan: &Plan) -> Result<(), Report> {
    let going = plan.preview().changes.iter().filter(|c| c.kind == Database::NAME && c.action > Action::Update);
    let is_protected =
        |address: &&Address| plan.snapshot().live::<Database>(address).is_some_and(|d| d.deletion_protection);
    let refusal = |address: &Address| {
        let path = address.child("deletionProtection");
        let diagnostic = loaded.diagnostic(path.as_str(), format!("{address} has deletion protection"));
        diagnostic.with_hint("set `deletionProtection: false` and apply that first")
    };
    let refusals: Vec<_> = going.map(|change| &change.address).filter(is_protected).map(refusal).collect();
    if refusals.is_empty() { Ok(()) } else { Err(refusals.into()) }
}
