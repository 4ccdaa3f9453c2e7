//! What each of AWS's errors means for the engine, and for the user.

use std::error::Error;
use std::time::Duration;

use aws_credential_types::provider::error::CredentialsError;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use eksctl_engine::{Class, Fault};

/// Errors that pass: the start of the operation's name, the code, part of the message, and for how many seconds to try.
/// Most can also mean a real mistake, so the wait is bounded and the last message is reported.
#[rustfmt::skip]
const PASSING: &[(&str, &str, &str, u64)] = &[
    // IAM is slow to tell other services of a new role or policy.
    ("CreateCluster", "InvalidParameterException", "does not exist", 120),
    ("CreateCluster", "InvalidParameterException", "Error in role params", 120),
    ("CreateCluster", "InvalidParameterException", "could not be assumed", 120),
    ("CreateCluster", "InvalidParameterException", "Amazon EKS Managed Policies", 120),
    ("CreateCluster", "InvalidParameterException", "policy must include", 120),
    ("CreateNodegroup", "InvalidParameterException", "does not exist", 120),
    ("CreateNodegroup", "InvalidParameterException", "cannot be found", 120),
    ("CreateNodegroup", "InvalidParameterException", "Amazon EKS Managed Policies", 120),
    ("CreateNodegroup", "InvalidParameterException", "could not be assumed", 120),
    ("CreateAddon", "InvalidParameterException", "does not exist", 120),
    ("UpdateAddon", "InvalidParameterException", "does not exist", 120),
    ("CreateAddon", "InvalidParameterException", "CREATE_FAILED", 120),
    ("CreateAccessEntry", "InvalidParameterException", "invalid principal", 120),
    ("CreatePodIdentity", "InvalidParameterException", "does not exist", 120),
    ("UpdatePodIdentity", "InvalidParameterException", "does not exist", 120),
    ("CreateFargateProfile", "InvalidParameterException", "Misconfigured PodExecutionRole", 120),
    ("", "ValidationError", "Invalid IAM Instance Profile", 120),
    ("", "MalformedPolicyDocument", "Invalid principal", 120),
    ("CreateKey", "MalformedPolicyDocumentException", "principal", 120),
    ("PutKeyPolicy", "MalformedPolicyDocumentException", "principal", 120),
    ("PutBucketPolicy", "MalformedPolicy", "Invalid principal", 120),
    ("PutBucketPolicy", "AccessDenied", "BlockPublicPolicy", 60),
    ("CreateQueue", "InvalidAttributeValue", "parameter Policy", 120),
    ("SetQueueAttributes", "InvalidAttributeValue", "parameter Policy", 120),
    ("CreateQueue", "AWS.SimpleQueueService.QueueDeletedRecently", "", 120),
    ("SetRepositoryPolicy", "InvalidParameterException", "Invalid repository policy", 120),
    ("CreateHostedZone", "InvalidVPCId", "", 120),
    ("AssociateVPCWithHostedZone", "InvalidVPCId", "", 120),
    ("ChangeResourceRecordSets", "InvalidChangeBatch", "target was not found", 60),
    ("EnableKeyRotation", "DisabledException", "", 120),
    ("CreateRoute", "InvalidParameterException", "", 120),
    ("DeleteRoute", "InvalidParameterException", "", 120),
    // One thing at a time. EKS's own maintenance can hold a cluster for long.
    ("", "ResourceInUseException", "in progress", 3600),
    ("", "ResourceInUseException", "in status", 1800),
    ("Create", "InvalidRequestException", "not in ACTIVE status", 1800),
    ("Update", "ResourceInUseException", "", 3600),
    ("Associate", "ResourceInUseException", "", 3600),
    ("Disassociate", "ResourceInUseException", "", 3600),
    ("", "ConcurrentModification", "", 120),
    ("", "ConcurrentModificationException", "", 120),
    ("", "OperationAborted", "", 120),
    ("", "OperationAbortedException", "", 120),
    ("", "PriorRequestNotComplete", "", 120),
    ("", "ScalingActivityInProgress", "", 900),
    ("", "InstanceRefreshInProgress", "", 3600),
    ("", "ResourceContention", "", 120),
    ("", "InvalidDBInstanceState", "", 3600),
    ("", "InvalidDBInstanceStateFault", "", 3600),
    ("", "InvalidDBSnapshotState", "", 1800),
    ("", "InvalidDBParameterGroupState", "", 600),
    ("", "InvalidDBSubnetGroupStateFault", "", 600),
    ("Modify", "InvalidReplicationGroupState", "", 3600),
    ("Delete", "InvalidReplicationGroupState", "", 3600),
    ("Increase", "InvalidReplicationGroupState", "", 3600),
    ("Decrease", "InvalidReplicationGroupState", "", 3600),
    ("AddTags", "InvalidReplicationGroupState", "", 3600),
    ("RemoveTags", "InvalidReplicationGroupState", "", 3600),
    ("", "InvalidCacheClusterState", "", 3600),
    ("Delete", "InvalidSnapshotState", "", 1800),
    ("", "CacheSubnetGroupInUse", "", 600),
    ("", "IncorrectFileSystemLifeCycleState", "", 300),
    ("", "IncorrectMountTargetState", "", 300),
    ("", "FileSystemInUse", "", 300),
    ("CreateSecret", "InvalidRequestException", "scheduled for deletion", 120),
    ("CreateSecret", "InvalidRequestException", "was deleted", 120),
    // Other services are slow to learn of a new subnet or group.
    ("", "InvalidSubnet", "", 60),
    ("CreateDBInstance", "InvalidParameterValue", "security group", 60),
    ("RestoreDBInstance", "InvalidParameterValue", "security group", 60),
    ("CreateReplicationGroup", "InvalidParameterValue", "security group", 60),
    // An earlier call went through, and reads have not caught up.
    ("Update", "InvalidParameterException", "No changes needed", 60),
    ("Update", "InvalidParameterException", "already at the desired configuration", 60),
    ("Update", "InvalidParameterException", "Unsupported authentication mode update", 60),
    ("Modify", "InvalidParameterCombination", "No modifications were requested", 60),
    ("", "NoOperationFault", "", 60),
    // What used it has gone, but its network interfaces linger.
    ("", "DependencyViolation", "", 1200),
    ("", "InvalidGroup.InUse", "", 1200),
    ("", "InvalidIPAddress.InUse", "", 300),
    ("", "InvalidCidrBlock.InUse", "", 1200),
    ("", "InvalidPlacementGroup.InUse", "", 600),
    ("Delete", "DeleteConflict", "", 120),
    ("Delete", "ResourceInUseException", "", 600),
    ("Delete", "ResourceInUse", "", 900),
];

const THROTTLED: &[&str] = &[
    "Throttling",
    "ThrottlingException",
    "ThrottledException",
    "RequestThrottled",
    "RequestThrottledException",
    "RequestLimitExceeded",
    "TooManyRequestsException",
    "SlowDown",
];

const CREDENTIALS: &[&str] = &[
    "ExpiredToken",
    "ExpiredTokenException",
    "RequestExpired",
    "TokenRefreshRequired",
    "InvalidClientTokenId",
    "InvalidAccessKeyId",
    "InvalidToken",
    "UnrecognizedClientException",
    "SignatureDoesNotMatch",
    "InvalidSignatureException",
];

const EXISTS: &[&str] = &[
    "AlreadyExists",
    "AlreadyOwnedByYou",
    ".Duplicate",
    "AlreadyAssociated",
    "InvalidSubnet.Conflict",
    "MountTargetConflict",
    "ResourceExistsException",
    "ResourceInUseException",
];
const DENIED: &[&str] = &["AccessDenied", "UnauthorizedOperation", "AuthorizationError"];

const SIGN_IN: &str = "sign in (for example `aws sso login`) or pass --profile, then run the command again";

/// The service and the operation, from the path of the SDK's error type: `aws_sdk_ec2::…::CreateVpcError`.
pub(crate) fn operation<E>() -> (&'static str, &'static str) {
    let path = std::any::type_name::<E>();
    let service = match path.split("::").next().unwrap_or(path).trim_start_matches("aws_sdk_") {
        "cloudwatchlogs" => "logs",
        "eventbridge" => "events",
        "efs" => "elasticfilesystem",
        other => other,
    };
    (service, path.rsplit("::").next().unwrap_or(path).trim_end_matches("Error"))
}

pub(crate) fn classify<E>(service: &str, operation: &str, error: &SdkError<E, HttpResponse>) -> Fault
where
    E: ProvideErrorMetadata + Error + 'static,
{
    let call = format!("{service}:{operation}");
    match error {
        SdkError::ServiceError(answer) => {
            let (status, error) = (answer.raw().status().as_u16(), answer.err());
            let message = error.message().map_or_else(|| format!("HTTP status {status}"), str::to_owned);
            let (class, hint) = of_answer(&call, operation, status, error.code().unwrap_or_default(), &message);
            // The engine then reads again, and a refusal that stands comes back at once.
            let class =
                if class == Class::Refused && crate::repeats::is_repeat(answer.raw()) { Class::Unsure } else { class };
            Fault { class, call: Some(call), code: error.code().map(str::to_owned), message, hint: Some(hint) }
        }
        _ => of_silence(call, error, matches!(error, SdkError::ConstructionFailure(_))),
    }
}

fn of_answer(call: &str, operation: &str, status: u16, code: &str, message: &str) -> (Class, String) {
    let says = |fragment: &str| message.to_lowercase().contains(&fragment.to_lowercase());
    let any = |codes: &[&str]| codes.iter().any(|part| code.contains(part));
    let passing = PASSING.iter().find(|(op, own, part, _)| operation.starts_with(op) && *own == code && says(part));
    let again = "run the command again: it goes on from here";
    // EC2 also says AuthFailure of an address that has passed to another account.
    if CREDENTIALS.contains(&code) || code == "AuthFailure" && says("credentials") {
        (Class::Credentials, SIGN_IN.to_owned())
    } else if THROTTLED.contains(&code) || status == 429 {
        (Class::Passing(Duration::from_secs(900)), format!("something else is using up the account's rate; {again}"))
    } else if let Some((.., seconds)) = passing {
        (
            Class::Passing(Duration::from_secs(*seconds)),
            format!("this did not pass; deal with what AWS names, then {again}"),
        )
    } else if status >= 500 {
        (Class::Unsure, format!("this is a fault at AWS; {again}"))
    } else if any(DENIED) {
        (Class::Refused, format!("the caller needs permission for {call}; grant it, then {again}"))
    } else if any(&["NotFound", "NoSuch", "NonExistent", "Gateway.NotAttached"])
        || says("No cluster found")
        || code.is_empty() && status == 404
    {
        (Class::NotFound, "check that what AWS names exists in this account and region".to_owned())
    } else if any(EXISTS) {
        (Class::Exists, "choose another name or range in the file, or delete what holds it".to_owned())
    } else if any(&["LimitExceeded", "QuotaExceeded"]) {
        (Class::Refused, format!("free some up or raise the quota in Service Quotas, then {again}"))
    } else {
        (Class::Refused, format!("mend what AWS names, then {again}"))
    }
}

/// A call that got no answer from the service.
pub(crate) fn of_silence(call: String, error: &(dyn Error + 'static), never_sent: bool) -> Fault {
    let causes: Vec<_> = std::iter::successors(Some(error), |error| (*error).source()).collect();
    let text = |causes: &[&dyn Error]| causes.iter().map(ToString::to_string).collect::<Vec<_>>().join(": ");
    if let Some(position) = causes.iter().position(|cause| cause.is::<CredentialsError>()) {
        let message = match causes[position].downcast_ref() {
            Some(CredentialsError::CredentialsNotLoaded(_)) => "no AWS credentials were found".to_owned(),
            _ => format!("the AWS credentials cannot be used: {}", text(&causes[causes.len() - 1..])),
        };
        return Fault::new(Class::Credentials, message).hint(SIGN_IN);
    }
    let class = if never_sent { Class::Refused } else { Class::Unsure };
    let fault =
        Fault::new(class, text(&causes)).hint("check the network, any proxy and AWS_ENDPOINT_URL, then run it again");
    Fault { call: Some(call), ..fault }
}
