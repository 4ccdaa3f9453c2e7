//! The disks of a group's nodes.

use eksctl_config::Volume;

use super::family::Family;
use super::group::Group;
use crate::build::{Built, Context};
use crate::kinds::nodes_launch::Disk;

const DEFAULT_SIZE: u32 = 80;
const BOTTLEROCKET_DATA: &str = "/dev/xvdb";

/// Each type with its least and most GiB and its most IOPS.
const TYPES: [(&str, u32, u32, u32); 7] = [
    ("gp3", 1, 65_536, 80_000),
    ("gp2", 1, 16_384, 0),
    ("io1", 4, 16_384, 64_000),
    ("io2", 4, 65_536, 256_000),
    ("st1", 125, 16_384, 0),
    ("sc1", 125, 16_384, 0),
    ("standard", 1, 1024, 0),
];
const MAX_THROUGHPUT: u32 = 2000;

pub fn build(cx: &mut Context, group: &Group, root_device: &str) -> Built<Vec<Disk>> {
    let config = group.config;
    let main = disk(&config.volume, if group.family.is_bottlerocket() { BOTTLEROCKET_DATA } else { root_device }, None);
    let image_size = match group.family {
        _ if main.device != root_device || group.custom_image().is_some() => 0,
        Family::AmazonLinux2023 => 20,
        Family::Windows { .. } => 50,
        Family::Bottlerocket { .. } | Family::Ubuntu { .. } => 0,
    };
    check(cx, group, "", &main, image_size)?;
    let mut disks = vec![main.clone()];
    for (index, more) in config.additional_volumes.iter().enumerate() {
        let (disk, at) = (disk(&more.volume, "", more.snapshot_id.clone()), format!("additionalVolumes[{index}]."));
        check(cx, group, &at, &disk, 0)?;
        if disk.device == main.device {
            let message = format!("{} is the main disk", disk.device);
            return Err(group.reject(cx, &format!("{at}volumeName"), message, "use another device, such as /dev/xvdc"));
        }
        disks.push(disk);
    }
    // Where the main disk is not the system's, as on Bottlerocket, that one keeps its size and is encrypted alike.
    if main.encrypted && disks.iter().all(|disk| disk.device != root_device) {
        let (device, volume_type, kms_key_id) = (root_device.to_owned(), "gp3".to_owned(), main.kms_key_id);
        disks.push(Disk { device, volume_type, encrypted: true, kms_key_id, ..Disk::default() });
    }
    Ok(disks)
}

fn disk(volume: &Volume, default_device: &str, snapshot_id: Option<String>) -> Disk {
    let volume_type = volume.volume_type.clone().unwrap_or_else(|| "gp3".to_owned());
    let (iops, throughput) = match volume_type.as_str() {
        "gp3" => (Some(3000), Some(125)),
        "io1" | "io2" => (Some(100), None),
        _ => (None, None),
    };
    Disk {
        device: volume.name.clone().unwrap_or_else(|| default_device.to_owned()),
        encrypted: volume.encrypted.unwrap_or(true),
        size: volume.size.or(snapshot_id.is_none().then_some(DEFAULT_SIZE)),
        iops: volume.iops.or(iops),
        throughput: volume.throughput.or(throughput),
        kms_key_id: volume.kms_key_id.clone(),
        volume_type,
        snapshot_id,
    }
}

/// EC2 would take the template, and fail only when an instance is launched from it.
fn check(cx: &mut Context, group: &Group, at: &str, disk: &Disk, image_size: u32) -> Built {
    let Some((name, least, most, most_iops)) = TYPES.into_iter().find(|(name, ..)| *name == disk.volume_type) else {
        let hint = format!("use one of {}", TYPES.map(|(name, ..)| name).join(", "));
        return Err(group.reject(
            cx,
            &format!("{at}volumeType"),
            format!("EBS has no type {}", disk.volume_type),
            hint,
        ));
    };
    let limits = [
        ("volumeSize", disk.size, least.max(image_size)..=most),
        ("volumeIOPS", disk.iops, 100..=most_iops),
        ("volumeThroughput", disk.throughput, 125..=MAX_THROUGHPUT.min(disk.iops.unwrap_or_default() / 4)),
    ];
    match limits.into_iter().find(|(_, value, range)| value.is_some_and(|value| !range.contains(&value))) {
        None => Ok(()),
        Some((field, _, range)) => {
            let hint = format!("this {name} disk takes {} to {}", range.start(), range.end());
            Err(group.reject(cx, &format!("{at}{field}"), format!("{field} is out of range"), hint))
        }
    }
}
