//! A group's instance types. EC2 is asked about them only when they are new to the group.

use eksctl_config::{CpuArchitecture, InstanceSelector};
use eksctl_engine::{TAG_PREFIX, short_hash};
use regex::Regex;

use super::family::{Accelerator, Hardware};
use super::group::{Group, recorded};
use crate::build::{Built, Context};
use crate::queries::nodes::{InstanceType, InstanceTypes};

const DEFAULT_TYPE: &str = "m5.large";
const MAX_MANAGED_TYPES: usize = 20;
const MAX_MIXED_TYPES: usize = 40;

pub struct Machines {
    pub names: Vec<String>,
    /// Whether the group has run on just these types.
    pub settled: bool,
    /// Where the file names them.
    pub field: &'static str,
}

/// The tag that records which selector a group's types were picked by. They stay until it changes.
pub fn selector_tag(group: &Group) -> Option<(String, String)> {
    let mut selector = serde_json::to_value(group.config.instance_selector.as_ref()?).ok()?;
    selector.as_object_mut()?.retain(|_, value| !value.is_null());
    Some((format!("{TAG_PREFIX}instance-selector"), short_hash(&selector.to_string())))
}

impl Machines {
    /// `listed` is the file's list with its field, and `before` what the group was last given.
    pub fn choose(
        cx: &mut Context,
        group: &Group,
        (field, listed): (&'static str, &[String]),
        before: &[String],
    ) -> Built<Self> {
        let same = |names: &[String]| names.len() == before.len() && names.iter().all(|name| before.contains(name));
        let (field, names) = match &group.config.instance_selector {
            Some(selector) => {
                let tag = selector_tag(group);
                let unedited = tag.is_some_and(|(key, hash)| recorded(cx, &group.address, &key) == Some(hash));
                let names = match listed {
                    [] if unedited && !before.is_empty() => before.to_vec(),
                    _ if unedited && same(listed) => listed.to_vec(),
                    _ => select(cx, group, selector, listed)?,
                };
                ("instanceSelector", names)
            }
            None if !listed.is_empty() => (field, listed.to_vec()),
            None => {
                let named = group.config.instance_type.as_deref().filter(|name| *name != "mixed");
                ("instanceType", vec![named.unwrap_or(DEFAULT_TYPE).to_owned()])
            }
        };
        Ok(Self { settled: same(&names), names, field })
    }

    fn facts(&self, cx: &mut Context, group: &Group) -> Built<Vec<InstanceType>> {
        let found = cx.ask(InstanceTypes { names: self.names.clone(), ..InstanceTypes::default() })?;
        cx.each(&self.names, |cx, name| match found.iter().find(|known| known.name == *name) {
            Some(known) => Ok(known.clone()),
            None => Err(self.unknown(cx, group, name)),
        })
    }

    fn unknown(&self, cx: &mut Context, group: &Group, name: &str) -> crate::build::Halt {
        let series = name.split('.').next().unwrap_or(name);
        let sizes = cx.wonder(InstanceTypes { names: vec![format!("{series}.*")], ..InstanceTypes::default() });
        let mut sizes: Vec<_> = sizes.into_iter().flatten().map(|known| known.name).collect();
        sizes.sort();
        let hint = match sizes.is_empty() {
            true => "use a type that the region offers, such as m7i.large, or let instanceSelector pick".to_owned(),
            false => format!("use one of {}", sizes.join(", ")),
        };
        group.reject(cx, self.field, format!("{} has no instance type {name}", cx.account.region), hint)
    }

    /// What their image must suit. `is_pinned` says whether the group's present image is the one for some hardware.
    pub fn hardware(&self, cx: &mut Context, group: &Group, is_pinned: impl Fn(Hardware) -> bool) -> Built<Hardware> {
        if let Some(pinned) = Hardware::all().find(|hardware| self.settled && is_pinned(*hardware)) {
            return Ok(pinned);
        }
        let facts = self.facts(cx, group)?;
        let (nvidia, neuron) = (facts.iter().any(|t| t.nvidia), facts.iter().any(|t| t.neuron_devices > 0));
        let arm = facts.iter().any(is_arm);
        let (message, hint) = if arm && !facts.iter().all(is_arm) {
            ("no image runs on both Arm and x86 types", "give each its own group")
        } else if nvidia && neuron {
            ("no image has the drivers of both NVIDIA and Neuron types", "give each its own group")
        } else if arm && group.family.is_windows() {
            ("Windows does not run on Arm types", "use an x86 type, such as m7i.large")
        } else {
            let other = if neuron { Accelerator::Neuron } else { Accelerator::None };
            return Ok(Hardware { arm, accelerator: if nvidia { Accelerator::Nvidia } else { other } });
        };
        Err(group.reject(cx, self.field, message, hint))
    }

    /// As many Elastic Fabric Adapters as each of the types takes, if the file asks for them.
    pub fn efa_interfaces(&self, cx: &mut Context, group: &Group) -> Built<Option<u32>> {
        if group.config.efa_enabled != Some(true) {
            return Ok(None);
        }
        if let pinned @ Some(_) = group.template.as_ref().filter(|_| self.settled).and_then(|t| t.efa_interfaces) {
            return Ok(pinned);
        }
        match self.facts(cx, group)?.into_iter().min_by_key(|known| known.efa_interfaces) {
            Some(least) if least.efa_interfaces == 0 => {
                let hint = "use a type that has EFA, such as c5n.18xlarge or p5.48xlarge";
                Err(group.reject(cx, "efaEnabled", format!("{} has no EFA", least.name), hint))
            }
            least => Ok(least.map(|least| least.efa_interfaces)),
        }
    }
}

fn is_arm(known: &InstanceType) -> bool {
    known.architectures.iter().any(|name| name == "arm64")
}

/// The types that match. Where the file lists types too, each of them must match.
fn select(cx: &mut Context, group: &Group, selector: &InstanceSelector, listed: &[String]) -> Built<Vec<String>> {
    let mut pattern = |field: &str, text: &Option<String>| {
        let compiled = text.as_deref().map(Regex::new).transpose();
        compiled.map_err(|error| group.reject(cx, field, error.to_string(), "mend the expression"))
    };
    let (allow, deny) =
        (pattern("instanceSelector.allow", &selector.allow)?, pattern("instanceSelector.deny", &selector.deny)?);
    let architecture = if selector.cpu_architecture == Some(CpuArchitecture::Arm64) { "arm64" } else { "x86_64" };
    let memory_mib = selector.memory.as_deref().and_then(mebibytes);
    let mut found = cx.ask(InstanceTypes { names: Vec::new(), vcpus: selector.vcpus, memory_mib })?;
    found.retain(|known| {
        known.architectures.iter().any(|name| name == architecture)
            && selector.gpus.is_none_or(|count| count == known.gpus)
            && selector.neuron_devices.is_none_or(|count| count == known.neuron_devices)
            && allow.as_ref().is_none_or(|allow| allow.is_match(&known.name))
            && !deny.as_ref().is_some_and(|deny| deny.is_match(&known.name))
    });
    if let Some(odd) = listed.iter().find(|name| found.iter().all(|known| known.name != **name)) {
        let message = format!("{odd} is listed, and does not match the selector");
        return Err(group.reject(cx, "instanceSelector", message, "remove the list or the selector"));
    }
    if !listed.is_empty() {
        return Ok(listed.to_vec());
    }
    // Old generations and accelerators come only where nothing else matches.
    let rank = |known: &InstanceType| (!known.current_generation, known.gpus + known.neuron_devices > 0);
    let best = found.iter().map(rank).min();
    let mut names: Vec<_> =
        found.into_iter().filter(|known| Some(rank(known)) == best).map(|known| known.name).collect();
    names.sort();
    let most = if group.managed { MAX_MANAGED_TYPES } else { MAX_MIXED_TYPES };
    let (message, hint) = match names.len() {
        0 => (format!("no instance type in {} matches", cx.account.region), "ask for other sizes"),
        count if count > most => {
            (format!("{count} instance types match, and a group takes {most}"), "narrow it, with `allow` for instance")
        }
        _ => return Ok(names),
    };
    Err(group.reject(cx, "instanceSelector", message, hint))
}

/// A bare number is in GiB.
fn mebibytes(text: &str) -> Option<u64> {
    let (amount, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let factor = match unit.chars().next().map(|letter| letter.to_ascii_lowercase()) {
        Some('m') => 1.0,
        Some('t') => 1024.0 * 1024.0,
        _ => 1024.0,
    };
    Some((amount.trim().parse::<f64>().ok()? * factor).round() as u64)
}
