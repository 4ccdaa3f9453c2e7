//! User data, read back with parsers other than ours.

use serde_json::json;

use super::with;
use crate::support::Lab;

/// Text that would break out of a shell word, a MIME part, YAML or TOML if it were pasted in.
const AWKWARD: &str = "echo 'it''s' \"$HOME\" `id` \\ größe\n--//\n--BOUNDARY--\n\"\"\" ''' # key: [value";

const CHECK: &str = r##"
import base64, email, os, subprocess, tomllib
ec2, awkward = boto3.client('ec2'), os.environ['AWKWARD']
cluster = boto3.client('eks').describe_cluster(name='shop')['cluster']
endpoint, certificate = cluster['endpoint'], cluster['certificateAuthority']['data']

def data(name):
    [template] = [t for t in ec2.describe_launch_templates()['LaunchTemplates'] if f'node-{name}-' in t['LaunchTemplateName']]
    [version] = ec2.describe_launch_template_versions(LaunchTemplateId=template['LaunchTemplateId'])['LaunchTemplateVersions']
    return version['LaunchTemplateData']

def text(name):
    return base64.b64decode(data(name)['UserData']).decode()

ours, theirs, script = email.message_from_bytes(text('custom').encode()).get_payload()
assert json.loads(ours.get_payload())['spec']['cluster']['apiServerEndpoint'] == endpoint
assert (theirs.get_content_type(), theirs.get_payload()) == ('application/node.eks.aws', 'kind: NodeConfig\nspec: {}')
assert script.get_payload(decode=True).decode() == '#!/bin/bash\n' + awkward
assert data('custom')['ImageId'] == os.environ['IMAGE']

settings = tomllib.loads(text('rocket'))['settings']
assert settings == {'motd': awkward, 'kubernetes': {'max-pods': 30}, 'host-containers': {'admin': {'enabled': True}}}

header, body = text('ubuntu').split('\n', 1)
config = json.loads(body)
assert (header, config['runcmd'][0]) == ('#cloud-config', ['/bin/bash', '-c', awkward])
assert '/etc/eks/bootstrap.sh' in config['runcmd'][1][2] and 'kubelet-eks' in config['runcmd'][2][2]
variables, kubelet = (file['content'] for file in config['write_files'])
assert json.loads(kubelet) == {'podPidsLimit': 100}
show = 'cloud-init() { echo x; }\n' + variables + 'printf "%s\n" "$B64_CLUSTER_CA" "$CLUSTER_DNS" "$KUBELET_EXTRA_ARGS"'
seen = subprocess.run(['bash', '-euc', show], capture_output=True, text=True, check=True).stdout.splitlines()
assert seen[:2] == [certificate, '169.254.20.10'] and '--register-with-taints=gpu=:NoSchedule --max-pods=30' in seen[2]
assert data('ubuntu')['BlockDeviceMappings'][0]['DeviceName'] == '/dev/sda1'

lines = text('windows').splitlines()
assert (lines[0], lines[-1], lines[-3]) == ('<powershell>', '</powershell>', 'Get-Date')
assert f"$APIServerEndpoint = '{endpoint}'" in lines and '-ServiceCIDR $ServiceCIDR' in lines[-2]
assert text('eks-windows') == '<powershell>\nGet-Date\n</powershell>\n'
"##;

#[test]
fn each_family_is_told_how_to_join_and_users_text_stays_text() {
    let mut lab = Lab::new();
    let image = lab.python(
        "name = '/aws/service/eks/optimized-ami/1.35/amazon-linux-2023/x86_64/standard/recommended/image_id'
print(boto3.client('ssm').get_parameter(Name=name)['Parameter']['Value'])",
    );
    let windows = "WindowsServer2022CoreContainer";
    let groups = json!({
        "managedNodeGroups": [
            {"name": "custom", "amiFamily": "AmazonLinux2023", "ami": image, "preBootstrapCommands": [AWKWARD],
             "overrideBootstrapCommand": "kind: NodeConfig\nspec: {}"},
            {"name": "rocket", "amiFamily": "Bottlerocket", "maxPodsPerNode": 30,
             "bottlerocket": {"enableAdminContainer": true, "settings": {"motd": AWKWARD}}},
            {"name": "eks-windows", "amiFamily": windows, "preBootstrapCommands": ["Get-Date"]},
        ],
        "nodeGroups": [
            {"name": "ubuntu", "amiFamily": "Ubuntu2404", "preBootstrapCommands": [AWKWARD], "maxPodsPerNode": 30,
             "clusterDNS": "169.254.20.10", "kubeletExtraConfig": {"podPidsLimit": 100},
             "taints": [{"key": "gpu", "effect": "NoSchedule"}]},
            {"name": "windows", "amiFamily": windows, "preBootstrapCommands": ["Get-Date"]},
        ],
    });
    let yaml = with(&groups.to_string());
    lab.apply(&yaml);
    lab.assert_empty_plan(&yaml);
    let upgrade = lab.plan(&yaml.replace("'1.35'", "'1.36'")).notices;
    assert!(upgrade.iter().any(|notice| notice.message.contains(&format!("stay on {image}"))), "{upgrade:?}");
    lab.env.extend([("AWKWARD".to_owned(), AWKWARD.to_owned()), ("IMAGE".to_owned(), image)]);
    lab.python(CHECK);
    let mut types: Vec<_> =
        super::calls(&lab, "CreateAccessEntry").iter().map(|c| c.params["type"].to_string()).collect();
    types.sort();
    assert_eq!(types, ["\"EC2_LINUX\"", "\"EC2_WINDOWS\""]);
}
