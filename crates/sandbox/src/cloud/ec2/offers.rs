//! Zones and instance types. The types come from moto's data for every emulator, since one of them makes types up.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{Cloud, filter};
use crate::error::{Answer, AwsError, Result};
use crate::json::Fields;
use crate::tools;

static TYPES: LazyLock<Result<BTreeMap<String, Value>>> = LazyLock::new(|| {
    tools::read_packed_json(&tools::package("moto", "moto/ec2/resources/instance_types.json.gz"))
        .map_err(AwsError::broken)
});

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    if action == "DescribeAvailabilityZones" {
        let named = |zone: &Value| {
            let lists = [("ZoneNames", "ZoneName"), ("ZoneIds", "ZoneId")];
            lists.iter().all(|(list, field)| !params.has(list) || params.list(list).contains(&zone[field]))
        };
        return filter::select(action, params, "AvailabilityZones", zones(cloud)?.into_iter().filter(named).collect());
    }
    let types = TYPES.as_ref().map_err(Clone::clone)?;
    match action {
        "DescribeInstanceTypes" => {
            let names = params.texts("InstanceTypes");
            if let Some(name) = names.iter().find(|name| !types.contains_key(**name)) {
                refuse!("InvalidInstanceType", "The following supplied instance types do not exist: [{name}]");
            }
            let named = types.iter().filter(|(name, _)| names.is_empty() || names.contains(&name.as_str()));
            let mut params = params.clone();
            params["MaxResults"] = params.or("MaxResults", 100);
            filter::select(action, &params, "InstanceTypes", named.map(|(_, info)| info).collect())
        }
        "DescribeInstanceTypeOfferings" => {
            // Not every zone has every type. Here a region's first lacks one family.
            let kind = params.get_text("LocationType").unwrap_or("region");
            let field = [("availability-zone", "ZoneName"), ("availability-zone-id", "ZoneId")]
                .into_iter()
                .find(|known| known.0 == kind);
            let mut places: Vec<Value> =
                zones(cloud)?.iter().map(|zone| zone[field.map_or("RegionName", |known| known.1)].clone()).collect();
            places.dedup();
            let offer =
                |name: &String, place: &Value| json!({"InstanceType": name, "LocationType": kind, "Location": place});
            let lacking = |name: &str| usize::from(field.is_some() && name.starts_with("z1d."));
            let offers =
                types.keys().flat_map(|name| places.iter().skip(lacking(name)).map(move |place| offer(name, place)));
            filter::select(action, params, "InstanceTypeOfferings", offers.collect())
        }
        _ => {
            let mut fitting = Vec::new();
            for info in types.values() {
                let runs = params
                    .texts("ArchitectureTypes")
                    .iter()
                    .any(|arch| info["ProcessorInfo"]["SupportedArchitectures"].mentions(arch));
                if runs && meets(info, &params["InstanceRequirements"])? {
                    fitting.push(json!({"InstanceType": info["InstanceType"]}));
                }
            }
            filter::PAGING.page(params, "InstanceTypes", fitting)
        }
    }
}

pub(super) fn zones(cloud: &mut Cloud) -> Result<Vec<Value>> {
    let mut zones = cloud.ask("ec2", "DescribeAvailabilityZones", &json!({}))?.list("AvailabilityZones").to_vec();
    let common = json!({"OptInStatus": "opt-in-not-required", "State": "available", "RegionName": cloud.region, "GroupName": cloud.region});
    zones.iter_mut().for_each(|zone| zone.merge(&common));
    Ok(zones)
}

fn meets(info: &Value, requirements: &Value) -> Result<bool> {
    let within = |range: &Value, number: Option<u64>| {
        range["Min"].as_u64() <= number && range["Max"].as_u64().is_none_or(|max| number <= Some(max))
    };
    let devices = [("GpuInfo", "Gpus"), ("NeuronInfo", "NeuronDevices")]
        .into_iter()
        .flat_map(|(holder, list)| info[holder].list(list));
    let accelerators = devices.filter_map(|device| device["Count"].as_u64()).sum();
    let is_named = |patterns: &Value| {
        patterns
            .strings()
            .iter()
            .any(|pattern| filter::matches(pattern.as_bytes(), info.text("InstanceType").as_bytes()))
    };
    let switches = [("BareMetal", "BareMetal"), ("BurstablePerformance", "BurstablePerformanceSupported")];
    let mut is_met = switches.iter().all(|(name, field)| match requirements.get_text(name).unwrap_or("excluded") {
        "included" => true,
        choice => info.is(field) == (choice == "required"),
    });
    for (name, wanted) in requirements.as_object().into_iter().flatten() {
        is_met &= match name.as_str() {
            "BareMetal" | "BurstablePerformance" => true,
            "VCpuCount" => within(wanted, info["VCpuInfo"]["DefaultVCpus"].as_u64()),
            "MemoryMiB" => within(wanted, info["MemoryInfo"]["SizeInMiB"].as_u64()),
            "AcceleratorCount" => within(wanted, Some(accelerators)),
            "AcceleratorTypes" => {
                info.has("GpuInfo") && wanted.mentions("gpu") || info.has("NeuronInfo") && wanted.mentions("inference")
            }
            "InstanceGenerations" => wanted.mentions(if info.is("CurrentGeneration") { "current" } else { "previous" }),
            "AllowedInstanceTypes" => is_named(wanted),
            "ExcludedInstanceTypes" => !is_named(wanted),
            _ => return Err(AwsError::not_implemented(format!("the instance requirement {name}"))),
        };
    }
    Ok(is_met)
}
