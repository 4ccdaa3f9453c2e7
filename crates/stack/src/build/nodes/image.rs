//! Which image a group runs. It stays until the Kubernetes version moves, the pins are updated or the file names another.

use super::family::{Hardware, version_of};
use super::group::{Group, template_address};
use super::machines::Machines;
use crate::build::cluster::Minor;
use crate::build::{Built, Context};
use crate::kinds::cluster::Cluster;
use crate::kinds::nodes::NodeGroup;
use crate::kinds::nodes_launch::LaunchTemplate;
use crate::queries::nodes::{ExistingImage, PublicParameter};

/// The image as a launch template has it.
pub struct Image {
    /// Unset where EKS chooses it.
    pub id: Option<String>,
    pub source: Option<String>,
    pub root_device: String,
}

/// The image as a managed group has it.
pub struct Release {
    pub ami_type: String,
    pub version: Option<String>,
    pub name: Option<String>,
}

impl Release {
    pub fn custom() -> Self {
        Self { ami_type: NodeGroup::CUSTOM_IMAGE.to_owned(), version: None, name: None }
    }
}

pub fn for_template(cx: &mut Context, group: &Group, machines: &Machines) -> Built<Image> {
    let root_device = group.family.root_device().to_owned();
    if group.eks_bootstraps() {
        return Ok(Image { id: None, source: None, root_device });
    }
    if let Some(id) = group.custom_image() {
        note_left_behind(cx, group, id);
        return Ok(Image { id: Some(id.to_owned()), source: None, root_device: custom_root(cx, group, machines, id)? });
    }
    // A version that someone else made the default names no source; ours is then known from state.
    let applied = cx.snapshot.applied::<LaunchTemplate>(&template_address(&group.address));
    let pin = group.template.iter().chain(&applied).find_map(|t| t.image_source.clone().zip(t.image_id.clone()));
    let is_pinned = |hardware| {
        let source = pin.as_ref().map(|(source, _)| source);
        source.is_some_and(|source| {
            version_of(source).is_some_and(|v| group.family.image_parameter(hardware, v) == *source)
        })
    };
    let hardware = machines.hardware(cx, group, is_pinned)?;
    let source = group.family.image_parameter(hardware, group.site.cluster.version.round);
    let pinned = pin.filter(|(old, _)| *old == source).map(|(_, id)| id);
    Ok(Image { id: Some(resolve(cx, group, &source, pinned)?), source: Some(source), root_device })
}

fn note_left_behind(cx: &mut Context, group: &Group, id: &str) {
    let cluster = group.site.cluster;
    let live = cx.snapshot.live::<Cluster>(cluster.handle.address()).and_then(|live| Minor::parse(&live.version));
    let stays = group.template.as_ref().is_some_and(|template| template.image_id.as_deref() == Some(id));
    if stays && live.is_some_and(|live| live < cluster.version.target) {
        let remark = format!("the nodes stay on {id}; set `ami` to an image for {}", cluster.version.target);
        cx.graph.notice(&group.address, remark);
    }
}

/// Checks an image that is new to the group, and finds its root device.
fn custom_root(cx: &mut Context, group: &Group, machines: &Machines, id: &str) -> Built<String> {
    let usual = group.family.root_device();
    let in_use = group.template.as_ref().filter(|template| template.image_id.as_deref() == Some(id));
    let devices: Vec<_> = in_use.iter().flat_map(|template| &template.disks).map(|disk| disk.device.as_str()).collect();
    if machines.settled && devices.contains(&usual) {
        return Ok(usual.to_owned());
    }
    let (image, hardware) = (cx.ask(ExistingImage(id.to_owned())), machines.hardware(cx, group, |_| false));
    match (image?, hardware?, devices.first()) {
        (Some(image), Hardware { arm, .. }, _) if image.arm != arm => {
            let message =
                format!("{id} is for {} processors, unlike the instance type", if arm { "x86" } else { "Arm" });
            Err(group.reject(cx, "ami", message, "use an image and a type of one architecture"))
        }
        (Some(image), ..) => Ok(image.root_device),
        // It has been withdrawn since, which must not block other changes.
        (None, _, Some(device)) => Ok((*device).to_owned()),
        (None, _, None) => {
            let message = format!("this account sees no image {id} in {}", cx.account.region);
            Err(group.reject(cx, "ami", message, "an image belongs to one region: copy or share it, or remove `ami`"))
        }
    }
}

/// For a group whose image EKS chooses. `named` is the file's `releaseVersion`.
pub fn release(
    cx: &mut Context,
    group: &Group,
    machines: &Machines,
    named: Option<&str>,
    pinned: Option<&NodeGroup>,
) -> Built<Release> {
    let (family, version) = (group.family, group.site.cluster.version);
    let is_pinned = |hardware| pinned.is_some_and(|old| family.ami_type(hardware).as_ref() == Some(&old.ami_type));
    let hardware = machines.hardware(cx, group, is_pinned)?;
    let Some(ami_type) = family.ami_type(hardware) else {
        let message = format!("EKS has no images of {}", family.name());
        return Err(group.reject(cx, "amiFamily", message, "name the image in the launch template"));
    };
    if let Some(named) = named.filter(|named| !family.is_bottlerocket() && Minor::parse(named) != Some(version.target))
    {
        let message = format!("{named} is not a release for Kubernetes {}", version.target);
        return Err(group.reject(cx, "releaseVersion", message, "name one that is, or remove it to get the newest"));
    }
    let round = version.round.to_string();
    let pinned = pinned.filter(|old| old.ami_type == ami_type && old.version.as_ref() == Some(&round));
    let name = match (named.filter(|_| version.is_last_round()), family.release_parameter(hardware, version.round)) {
        (Some(named), _) => Some(named.to_owned()),
        (None, Some(parameter)) => Some(resolve(cx, group, &parameter, pinned.and_then(|old| old.release.clone()))?),
        // EKS picks the newest, and keeps it.
        (None, None) => None,
    };
    Ok(Release { ami_type, version: Some(round), name })
}

/// The pinned value, or else the parameter's.
fn resolve(cx: &mut Context, group: &Group, parameter: &str, pinned: Option<String>) -> Built<String> {
    let query = || PublicParameter(parameter.to_owned());
    if let Some(pinned) = pinned.filter(|_| !cx.update_pins) {
        if let Some(newest) = cx.wonder(query()).flatten().filter(|newest| *newest != pinned) {
            let remark = format!("a newer image is out: {newest}. The nodes stay on {pinned} until --update-pins");
            cx.graph.notice(&group.address, remark);
        }
        return Ok(pinned);
    }
    cx.ask(query())?.ok_or_else(|| {
        let (family, version) = (group.family.name(), group.site.cluster.version.round);
        let message =
            format!("there is no {family} image for Kubernetes {version} and this instance type: {parameter}");
        group.reject(cx, "amiFamily", message, "use another family, such as AmazonLinux2023, or name an `ami`")
    })
}
