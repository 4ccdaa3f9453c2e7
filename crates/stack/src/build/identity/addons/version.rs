//! Which version of an add-on to run.

use std::collections::BTreeSet;

use super::{CNI, address};
use crate::build::cluster::{Minor, Version};
use crate::build::context::Halt;
use crate::build::{Built, Context};
use crate::kinds::addon::Addon;
use crate::queries::identity::{AddonOffer, AddonVersions};

const LATEST: &str = "latest";

pub struct Choice {
    pub version: String,
    pub steps: Vec<String>,
    pub chosen_for: String,
    /// Where EKS installs it unless told otherwise, if that was asked.
    pub default_namespace: Option<String>,
}

/// What the file says of the version.
#[derive(Clone, Copy, PartialEq)]
enum Wish<'a> {
    Default,
    Latest,
    /// A version, or the start of one.
    Named(&'a str),
}

/// The Kubernetes version that an existing add-on's version was chosen for.
pub fn chosen_for(addon: &Addon) -> Option<Minor> {
    Minor::parse(addon.chosen_for.as_deref()?.split(' ').next()?)
}

pub fn choose(cx: &mut Context, addon: &eksctl_config::Addon, cluster: Version) -> Built<Choice> {
    let (at, round) = (address(addon), cluster.round);
    let named = addon.version.as_deref().filter(|version| *version != LATEST);
    let wish = match named {
        Some(version) if cluster.is_last_round() => Wish::Named(version),
        None if addon.version.is_some() => Wish::Latest,
        _ => Wish::Default,
    };
    let mark = if wish == Wish::Latest { format!("{round} {LATEST}") } else { round.to_string() };
    let query = AddonVersions {
        name: addon.name.clone(),
        kubernetes: round.to_string(),
        publishers: addon.publishers.clone(),
        types: addon.types.clone(),
        owners: addon.owners.clone(),
    };
    let pinned = cx.snapshot.pinned::<Addon>(&at);
    let holds = |pinned: &&Addon| match wish {
        _ if cx.update_pins || chosen_for(pinned).is_some_and(|version| version != round) => false,
        Wish::Default => true,
        Wish::Latest => pinned.chosen_for.as_ref().is_none_or(|own| *own == mark),
        Wish::Named(start) => begins(&pinned.version, start),
    };
    if let Some(Addon { version, .. }) = pinned.as_ref().filter(holds) {
        let offer = cx.wonder(query).unwrap_or_default();
        if let Some(newer) = wish.best(&offer).filter(|best| numbers(best) > numbers(version)) {
            cx.graph.notice(&at, format!("{newer} is available; --update-pins moves to it"));
        }
        let (version, default_namespace) = (version.clone(), offer.default_namespace);
        return Ok(Choice { version, steps: Vec::new(), chosen_for: mark, default_namespace });
    }

    let offer = cx.ask(query)?;
    let Some(best) = wish.best(&offer) else { return Err(refuse(cx, addon, &offer, round)) };
    let stays = |pinned: &&Addon| {
        let fits = offer.versions.contains(&pinned.version);
        let goes_back = chosen_for(pinned).is_some_and(|version| version > round);
        match wish {
            Wish::Named(start) if !begins(&pinned.version, start) => false,
            _ if numbers(&pinned.version) > numbers(best) => fits || !goes_back,
            // An earlier round must not pass the version that the file names for the last.
            _ => fits && named.is_some_and(|start| !begins(best, start) && numbers(best) > numbers(start)),
        }
    };
    let version = pinned.as_ref().filter(stays).map_or(best, |pinned| &pinned.version).to_owned();
    let running = cx.snapshot.live::<Addon>(&at).filter(|live| live.name == CNI);
    let steps = running.map(|live| steps(&offer, &live.version, &version)).unwrap_or_default();
    if !steps.is_empty() {
        cx.graph.notice(&at, format!("the CNI moves one minor at a time, through {}", steps.join(", ")));
    }
    Ok(Choice { version, steps, chosen_for: mark, default_namespace: offer.default_namespace })
}

impl Wish<'_> {
    fn best(self, offer: &AddonOffer) -> Option<&str> {
        match self {
            Self::Default => offer.default_version.as_deref().or_else(|| newest(offer, |_| true)),
            Self::Latest => newest(offer, |_| true),
            Self::Named(start) => newest(offer, |version| begins(version, start)),
        }
    }
}

fn refuse(cx: &mut Context, addon: &eksctl_config::Addon, offer: &AddonOffer, round: Minor) -> Halt {
    let (at, name) = (address(addon), &addon.name);
    let (Some(wanted), Some(newest)) = (&addon.version, newest(offer, |_| true)) else {
        let hint = "check its name, publishers, types and owners against `aws eks describe-addon-versions`";
        return cx.reject(at.as_str(), format!("EKS offers no add-on {name} for Kubernetes {round}"), hint);
    };
    let message = format!("EKS offers no version {wanted} of {name} for Kubernetes {round}");
    cx.reject(
        at.child("version").as_str(),
        message,
        format!("the newest is {newest}; without `version`, EKS's default is used"),
    )
}

fn newest(offer: &AddonOffer, test: impl Fn(&str) -> bool) -> Option<&str> {
    offer.versions.iter().map(String::as_str).filter(|version| test(version)).max_by_key(|version| numbers(version))
}

/// The newest offered version of each minor that lies between the two.
fn steps(offer: &AddonOffer, from: &str, to: &str) -> Vec<String> {
    let minor = |version: &str| numbers(version).into_iter().take(2).collect::<Vec<_>>();
    let (from, to) = (minor(from), minor(to));
    let between = |own: &Vec<u64>| own > (&from).min(&to) && own < (&from).max(&to);
    let minors: BTreeSet<_> = offer.versions.iter().map(|v| minor(v)).filter(between).collect();
    let mut steps: Vec<_> =
        minors.iter().filter_map(|own| newest(offer, |version| minor(version) == *own)).map(str::to_owned).collect();
    if to < from {
        steps.reverse();
    }
    steps
}

/// `v1.20.4-eksbuild.2` sorts as 1, 20, 4, 2.
fn numbers(version: &str) -> Vec<u64> {
    version.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
}

/// `1.2` is the start of `v1.2.3`, and not of `v1.20.0`.
fn begins(version: &str, start: &str) -> bool {
    let rest = version.trim_start_matches('v').strip_prefix(start.trim_start_matches('v').trim_end_matches('.'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-']))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offer() -> AddonOffer {
        let versions = [
            "v1.2.0-eksbuild.1",
            "v1.19.0-eksbuild.9",
            "v1.19.0-eksbuild.10",
            "v1.20.1-eksbuild.1",
            "v1.21.0-eksbuild.1",
        ];
        AddonOffer { versions: versions.map(str::to_owned).into(), ..AddonOffer::default() }
    }

    #[test]
    fn a_partial_version_matches_whole_numbers_and_takes_the_newest_build() {
        assert_eq!(Wish::Named("1.2").best(&offer()), Some("v1.2.0-eksbuild.1"));
        assert_eq!(Wish::Named("v1.19").best(&offer()), Some("v1.19.0-eksbuild.10"));
        assert_eq!(Wish::Named("v1.1").best(&offer()), None);
    }

    #[test]
    fn the_cni_passes_through_each_minor_in_both_directions() {
        let (old, new) = ("v1.18.3-eksbuild.1", "v1.21.0-eksbuild.1");
        assert_eq!(steps(&offer(), old, new), ["v1.19.0-eksbuild.10", "v1.20.1-eksbuild.1"]);
        assert_eq!(steps(&offer(), new, old), ["v1.20.1-eksbuild.1", "v1.19.0-eksbuild.10"]);
        assert!(steps(&offer(), "v1.20.1-eksbuild.1", new).is_empty());
    }
}
