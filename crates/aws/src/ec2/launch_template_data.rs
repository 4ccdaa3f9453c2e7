//! A launch template's data, to and from the SDK's types.

use aws_sdk_ec2::types::{
    CapacityReservationTarget, CreditSpecificationRequest, LaunchTemplateBlockDeviceMapping,
    LaunchTemplateBlockDeviceMappingRequest, LaunchTemplateCapacityReservationSpecificationRequest,
    LaunchTemplateEbsBlockDeviceRequest, LaunchTemplateEnclaveOptionsRequest, LaunchTemplateHttpTokensState,
    LaunchTemplateIamInstanceProfileSpecificationRequest, LaunchTemplateInstanceMarketOptionsRequest,
    LaunchTemplateInstanceMetadataOptionsRequest, LaunchTemplateInstanceMetadataProtocolIpv6 as MetadataIpv6,
    LaunchTemplateInstanceNetworkInterfaceSpecificationRequest as InterfaceRequest, LaunchTemplatePlacementRequest,
    LaunchTemplateTagSpecificationRequest, LaunchTemplatesMonitoringRequest, RequestLaunchTemplateData, ResourceType,
    ResponseLaunchTemplateData,
};
use base64::prelude::{BASE64_STANDARD, Engine};
use eksctl_engine::Fault;
use eksctl_stack::kinds::nodes_launch::{Disk, LaunchTemplate};

use super::tags;
use crate::changes::non_empty;
use crate::numbers::{signed, unsigned};
use crate::reading::text;

const EFA: &str = "efa";

pub fn request(template: &LaunchTemplate) -> RequestLaunchTemplateData {
    let metadata = LaunchTemplateInstanceMetadataOptionsRequest::builder()
        .http_tokens(if template.metadata_needs_token { "required" } else { "optional" }.into())
        .http_put_response_hop_limit(signed(template.metadata_hop_limit))
        .set_http_protocol_ipv6(template.metadata_over_ipv6.then_some(MetadataIpv6::Enabled));
    let tagged = [ResourceType::Instance, ResourceType::Volume, ResourceType::NetworkInterface].map(|resource| {
        let tags = Some(tags::list(&template.instance_tags));
        LaunchTemplateTagSpecificationRequest::builder().resource_type(resource).set_tags(tags).build()
    });
    let profile = |arn| LaunchTemplateIamInstanceProfileSpecificationRequest::builder().arn(arn).build();
    let credits = |credits| CreditSpecificationRequest::builder().cpu_credits(credits).build();
    let placement = |name| LaunchTemplatePlacementRequest::builder().group_name(name).build();
    let market = |name: &str| LaunchTemplateInstanceMarketOptionsRequest::builder().market_type(name.into()).build();
    let monitoring = || LaunchTemplatesMonitoringRequest::builder().enabled(true).build();
    let enclave = || LaunchTemplateEnclaveOptionsRequest::builder().enabled(true).build();
    let data = RequestLaunchTemplateData::builder()
        .set_image_id(template.image_id.clone())
        .set_instance_type(template.instance_type.as_deref().map(Into::into))
        .set_iam_instance_profile(template.instance_profile_arn.as_ref().map(profile))
        .set_key_name(template.key_name.clone())
        .set_block_device_mappings(non_empty(template.disks.iter().map(disk_request).collect()))
        .set_user_data(template.user_data.as_ref().map(|text| BASE64_STANDARD.encode(text)))
        .metadata_options(metadata.build())
        .set_ebs_optimized(template.ebs_optimized)
        .set_monitoring(template.detailed_monitoring.then(monitoring))
        .set_enclave_options(template.enclave.then(enclave))
        .set_credit_specification(template.cpu_credits.as_ref().map(credits))
        .set_placement(template.placement_group.as_ref().map(placement))
        .set_capacity_reservation_specification(reservation(template))
        .set_instance_market_options(template.market_type.as_deref().map(market))
        .set_tag_specifications(Some(tagged.into()));
    // Groups go on the instance or on its interfaces, never on both.
    let groups = non_empty(template.security_group_ids.clone());
    let interface = |card: u32| {
        InterfaceRequest::builder()
            .interface_type(EFA)
            .network_card_index(signed(card))
            .device_index(signed(card.min(1)))
            .delete_on_termination(true)
            .set_groups(groups.clone())
            .build()
    };
    match template.efa_interfaces {
        Some(count) => data.set_network_interfaces(Some((0..count).map(interface).collect())).build(),
        None => data.set_security_group_ids(groups).build(),
    }
}

fn disk_request(disk: &Disk) -> LaunchTemplateBlockDeviceMappingRequest {
    let volume = LaunchTemplateEbsBlockDeviceRequest::builder()
        .volume_type(disk.volume_type.as_str().into())
        .encrypted(disk.encrypted)
        .delete_on_termination(true)
        .set_volume_size(disk.size.map(signed))
        .set_iops(disk.iops.map(signed))
        .set_throughput(disk.throughput.map(signed))
        .set_kms_key_id(disk.kms_key_id.clone())
        .set_snapshot_id(disk.snapshot_id.clone());
    LaunchTemplateBlockDeviceMappingRequest::builder().device_name(&disk.device).ebs(volume.build()).build()
}

fn reservation(template: &LaunchTemplate) -> Option<LaunchTemplateCapacityReservationSpecificationRequest> {
    let target = (template.reservation_id.is_some() || template.reservation_group_arn.is_some()).then(|| {
        CapacityReservationTarget::builder()
            .set_capacity_reservation_id(template.reservation_id.clone())
            .set_capacity_reservation_resource_group_arn(template.reservation_group_arn.clone())
            .build()
    });
    (target.is_some() || template.reservation_preference.is_some()).then(|| {
        LaunchTemplateCapacityReservationSpecificationRequest::builder()
            .set_capacity_reservation_preference(template.reservation_preference.as_deref().map(Into::into))
            .set_capacity_reservation_target(target)
            .build()
    })
}

pub fn read(data: ResponseLaunchTemplateData) -> Result<LaunchTemplate, Fault> {
    let user_data = data.user_data().map(|encoded| BASE64_STANDARD.decode(encoded)).transpose();
    let user_data = user_data.map_err(|error| Fault::refused(format!("the user data is not base64: {error}")))?;
    let (metadata, reservation) = (data.metadata_options(), data.capacity_reservation_specification());
    let target = reservation.and_then(|reservation| reservation.capacity_reservation_target());
    let interfaces = data.network_interfaces();
    let efa = interfaces.iter().filter(|interface| interface.interface_type() == Some(EFA)).count();
    let of_instance = data.tag_specifications().iter().find(|tags| tags.resource_type == Some(ResourceType::Instance));
    Ok(LaunchTemplate {
        security_group_ids: interfaces.first().map_or(data.security_group_ids(), |first| first.groups()).to_vec(),
        efa_interfaces: u32::try_from(efa).ok().filter(|count| *count > 0),
        disks: data.block_device_mappings().iter().filter_map(read_disk).collect(),
        user_data: user_data.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
        metadata_needs_token: metadata.and_then(|m| m.http_tokens()) == Some(&LaunchTemplateHttpTokensState::Required),
        metadata_hop_limit: metadata.and_then(|m| m.http_put_response_hop_limit).map_or(1, unsigned),
        metadata_over_ipv6: metadata.and_then(|m| m.http_protocol_ipv6()) == Some(&MetadataIpv6::Enabled),
        reservation_preference: reservation.and_then(|r| r.capacity_reservation_preference()).map(ToString::to_string),
        reservation_id: target.and_then(|target| target.capacity_reservation_id.clone()),
        reservation_group_arn: target.and_then(|target| target.capacity_reservation_resource_group_arn.clone()),
        instance_tags: of_instance.map(|specification| tags::read(specification.tags())).unwrap_or_default(),
        image_id: data.image_id,
        instance_type: data.instance_type.map(|name| name.to_string()),
        instance_profile_arn: data.iam_instance_profile.and_then(|profile| profile.arn),
        key_name: data.key_name,
        ebs_optimized: data.ebs_optimized,
        detailed_monitoring: data.monitoring.and_then(|monitoring| monitoring.enabled).unwrap_or_default(),
        enclave: data.enclave_options.and_then(|enclave| enclave.enabled).unwrap_or_default(),
        cpu_credits: data.credit_specification.and_then(|credits| credits.cpu_credits),
        placement_group: data.placement.and_then(|placement| placement.group_name),
        market_type: data.instance_market_options.and_then(|market| market.market_type).map(|name| name.to_string()),
        ..LaunchTemplate::default()
    })
}

fn read_disk(mapping: &LaunchTemplateBlockDeviceMapping) -> Option<Disk> {
    let volume = mapping.ebs()?;
    Some(Disk {
        device: text(mapping.device_name()),
        volume_type: text(volume.volume_type().map(|name| name.as_str())),
        encrypted: volume.encrypted.unwrap_or_default(),
        size: volume.volume_size.map(unsigned),
        iops: volume.iops.map(unsigned),
        throughput: volume.throughput.map(unsigned),
        kms_key_id: volume.kms_key_id.clone(),
        snapshot_id: volume.snapshot_id.clone(),
    })
}
