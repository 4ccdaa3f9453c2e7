//! Changes to a cluster's settings.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::cluster::{self, PLAIN_SETTINGS};
use super::updates::Update;
use super::{CLUSTER, Cloud, IN_USE, INVALID, PAGING, PROVIDER, Place, versions};
use crate::error::Answer;
use crate::json::{Fields, uuid};

const MODES: [&str; 3] = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

/// Each request field, with its update type and its name among the update's parameters.
const FIELDS: [(&str, &str, &str); 19] = [
    ("/resourcesVpcConfig/endpointPublicAccess", "EndpointAccessUpdate", "EndpointPublicAccess"),
    ("/resourcesVpcConfig/endpointPrivateAccess", "EndpointAccessUpdate", "EndpointPrivateAccess"),
    ("/resourcesVpcConfig/publicAccessCidrs", "EndpointAccessUpdate", "PublicAccessCidrs"),
    ("/resourcesVpcConfig/subnetIds", "VpcConfigUpdate", "Subnets"),
    ("/resourcesVpcConfig/securityGroupIds", "VpcConfigUpdate", "SecurityGroups"),
    ("/resourcesVpcConfig/controlPlaneEgressMode", "ControlPlaneEgressUpdate", "ControlPlaneEgressMode"),
    ("/logging", "LoggingUpdate", "ClusterLogging"),
    ("/accessConfig/authenticationMode", "AccessConfigUpdate", "AuthenticationMode"),
    ("/upgradePolicy", "UpgradePolicyUpdate", "UpgradePolicy"),
    ("/zonalShiftConfig", "ZonalShiftConfigUpdate", "ZonalShiftConfig"),
    ("/computeConfig", "AutoModeUpdate", "ComputeConfig"),
    ("/kubernetesNetworkConfig", "AutoModeUpdate", "KubernetesNetworkConfig"),
    ("/storageConfig", "AutoModeUpdate", "StorageConfig"),
    ("/remoteNetworkConfig", "RemoteNetworkConfigUpdate", "RemoteNetworkConfig"),
    ("/deletionProtection", "DeletionProtectionUpdate", "DeletionProtection"),
    ("/controlPlaneScalingConfig", "ControlPlaneScalingConfigUpdate", "UpdatedTier"),
    ("/kubeApiServerConfig", "ControlPlaneComponentConfigUpdate", "KubeApiServerConfig"),
    ("/kubeSchedulerConfig", "ControlPlaneComponentConfigUpdate", "KubeSchedulerConfig"),
    ("/kubeControllerManagerConfig", "ControlPlaneComponentConfigUpdate", "KubeControllerManagerConfig"),
];
const MERGED: [&str; 5] =
    ["resourcesVpcConfig", "accessConfig", "computeConfig", "kubernetesNetworkConfig", "storageConfig"];

pub(super) fn configure(cloud: &mut Cloud, params: &Value) -> Answer {
    let place = Place::named(CLUSTER, params);
    let old = cloud.idle_part(&place)?;
    let given = FIELDS.iter().filter_map(|(path, kind, name)| Some((*kind, *name, params.pointer(path)?)));
    let given: Vec<_> = given.filter(|(.., value)| !value.is_null()).collect();
    let kinds: BTreeSet<&str> = given.iter().map(|(kind, ..)| *kind).collect();
    require!(kinds.len() <= 1, INVALID, "Only one type of update can be allowed.");
    let Some(&kind) = kinds.first() else { refuse!(INVALID, "The type for cluster update was not provided.") };

    let mut new = old.clone();
    let settings = || PLAIN_SETTINGS.into_iter().chain(MERGED).filter(|setting| params.has(setting));
    settings().for_each(|setting| new[setting].merge(&params[setting]));
    new["logging"] = cluster::logging(&old["logging"], &params["logging"])?;
    let mut wait = "UpdateClusterConfig";
    match kind {
        "LoggingUpdate" => require!(new != old, INVALID, "No changes needed for the logging config provided"),
        "AccessConfigUpdate" => {
            let [from, to] = [&old, &new].map(|cluster| cluster["accessConfig"].text("authenticationMode"));
            require!(
                MODES.windows(2).any(|step| step == [from, to]),
                INVALID,
                "Unsupported authentication mode update from {from} to {to}"
            );
        }
        "EndpointAccessUpdate" | "VpcConfigUpdate" => {
            wait = "UpdateClusterVpcConfig";
            let zones = cluster::check_network(cloud, &mut old["resourcesVpcConfig"].clone())?;
            let is_alike = cluster::check_network(cloud, &mut new["resourcesVpcConfig"])? == zones;
            require!(
                is_alike,
                INVALID,
                "Provided subnets must belong to the exact set of AZs in which the cluster was created: {zones:?}"
            );
        }
        "UpgradePolicyUpdate" => versions::check_supported(new.text("version"), &new["upgradePolicy"]["supportType"])?,
        "AutoModeUpdate" => {
            let fixed = ["ipFamily", "serviceIpv4Cidr"]
                .map(|field| [&old, &new].map(|cluster| &cluster["kubernetesNetworkConfig"][field]));
            require!(
                fixed.iter().all(|[old, new]| old == new),
                INVALID,
                "The IP family and the service CIDR cannot be changed."
            );
            require!(
                given.len() == 3,
                INVALID,
                "For EKS Auto Mode, computeConfig, kubernetesNetworkConfig and storageConfig must be sent together."
            );
            cluster::check_auto_mode(cloud, params, &new)?;
            let [old_role, new_role] = [&old, params].map(|holder| holder["computeConfig"].get_text("nodeRoleArn"));
            require!(
                old_role.zip(new_role).is_none_or(|(old, new)| old == new),
                INVALID,
                "The Auto Mode node role cannot be changed."
            );
            new["computeConfig"] = json!({"nodePools": []});
            new["computeConfig"].merge(&params["computeConfig"]);
        }
        _ => {}
    }
    require!(sorted(&new) != sorted(&old), INVALID, "Cluster is already at the desired configuration");
    let changed: Vec<&str> = settings().chain(["logging"]).collect();
    let update =
        Update { kind, wait, params: given.into_iter().map(|(_, name, value)| (name, value.clone())).collect() };
    cloud.start_update(place, update, move |cloud, place| {
        cloud.part(place)?.copy(&new, &changed);
        cluster::follow_settings(cloud, place)
    })
}

/// The value with its lists in one order, since none of them has an order that matters.
fn sorted(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.as_str(), sorted(value))).collect(),
        Value::Array(items) => {
            items.iter().map(|item| sorted(item).to_string()).collect::<BTreeSet<_>>().into_iter().collect()
        }
        _ => value.clone(),
    }
}

pub(super) fn encrypt(cloud: &mut Cloud, params: &Value) -> Answer {
    let place = Place::named(CLUSTER, params);
    require!(
        !cloud.idle_part(&place)?.has("encryptionConfig"),
        INVALID,
        "Encryption is already enabled for cluster {}",
        place.key
    );
    let config = cluster::encryption(cloud, params)?;
    let action = "AssociateEncryptionConfig";
    cloud.update_fields(
        place,
        Update { kind: action, wait: action, params: json!({"EncryptionConfig": config}) },
        json!({"encryptionConfig": config}),
    )
}

pub(super) fn identity_provider(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let owner = Place::named(CLUSTER, params);
    let (oidc, existing) = (&params["oidc"], cloud.parts(&owner.cluster, PROVIDER)?);
    let name = oidc.get_text(PROVIDER.key_field).unwrap_or(params["identityProviderConfig"].text("name"));
    let place = owner.at(PROVIDER, name);
    let update = |action| Update { kind: action, wait: action, params: json!({"IdentityProviderConfig": name}) };
    match action {
        "ListIdentityProviderConfigs" => {
            let names = existing.iter().map(|config| json!({"type": "oidc", "name": config[PROVIDER.key_field]}));
            PAGING.page(params, "identityProviderConfigs", names)
        }
        "DescribeIdentityProviderConfig" => Ok(json!({"identityProviderConfig": {"oidc": cloud.part(&place)?}})),
        "AssociateIdentityProviderConfig" => {
            cloud.idle_part(&owner)?;
            require!(existing.is_empty(), IN_USE, "The cluster already has an OIDC identity provider config.");
            require!(
                oidc.text("issuerUrl").starts_with("https://"),
                INVALID,
                "The issuer URL must begin with https://"
            );
            let mut config = cloud.new_part(&place, params, &format!("oidc/{name}/{}", uuid()));
            config.merge(oidc);
            cloud.put_part(&place, config)?;
            let activate = move |cloud: &mut Cloud, _: &Place| cloud.set_status(&place, "ACTIVE").map(drop);
            let mut answer = cloud.start_update(owner, update("AssociateIdentityProviderConfig"), activate)?;
            answer.copy(params, &["tags"]);
            Ok(answer)
        }
        _ => {
            cloud.idle_part(&owner)?;
            cloud.set_status(&place, "DELETING")?;
            cloud.start_update(owner, update("DisassociateIdentityProviderConfig"), move |cloud, _| {
                cloud.remove_part(&place).map(drop)
            })
        }
    }
}
