//! Windows: PowerShell that runs the image's bootstrap script. The variables have the names that eksctl gives them.

use super::{Join, Node, Unfit, flag};

const END: &str = "</powershell>";
const SCRIPT: &str = r#"$EKSBootstrapScriptFile = "$env:ProgramFiles\Amazon\EKS\Start-EKSBootstrap.ps1""#;

pub fn render(node: &Node) -> Result<String, Unfit> {
    let config = node.group.config;
    let (before, instead) = (&config.pre_bootstrap_commands[..], config.override_bootstrap_command.as_slice());
    for (field, commands) in [("preBootstrapCommands", before), ("overrideBootstrapCommand", instead)] {
        if commands.iter().any(|command| command.to_lowercase().contains(END)) {
            let hint = "leave the tags out: the commands are put inside them";
            return Err(Unfit { field, message: format!("{END} would end the script early"), hint });
        }
    }
    let lines = match &node.join {
        Some(join) => {
            let (variables, command) = bootstrap(node, join);
            [&[SCRIPT.to_owned()], &variables[..], before, &[instead.first().cloned().unwrap_or(command)]].concat()
        }
        None if config.max_pods_per_node.is_some() => {
            let message = "EKS starts the kubelet of a managed Windows node itself".to_owned();
            return Err(Unfit { field: "maxPodsPerNode", message, hint: "remove it, or use a group in nodeGroups" });
        }
        None if before.is_empty() => return Ok(String::new()),
        None => before.to_vec(),
    };
    Ok(format!("<powershell>\n{}\n{END}\n", lines.join("\n")))
}

/// The assignments, and the command that uses them.
fn bootstrap(node: &Node, join: &Join) -> (Vec<String>, String) {
    let mut flags = node.registration();
    flags.extend(node.group.config.max_pods_per_node.map(|count| ("max-pods", count.to_string())));
    let parameters = [
        ("EKSClusterName", join.name),
        ("APIServerEndpoint", &join.endpoint),
        ("Base64ClusterCA", &join.certificate),
        ("ServiceCIDR", &join.service_cidr),
        ("DNSClusterIP", &join.dns_ip),
        ("KubeletExtraArgs", &flags.iter().map(flag).collect::<Vec<_>>().join(" ")),
    ];
    let mut variables: Vec<_> =
        parameters.iter().map(|(name, value)| format!("${name} = {}", literal(value))).collect();
    let entries: Vec<_> = flags.iter().map(|(name, value)| format!("{} = {}", literal(name), literal(value))).collect();
    variables.push(format!("$KubeletExtraArgsMap = @{{ {} }}", entries.join("; ")));
    let arguments = parameters.map(|(name, _)| format!("-{name} ${name}")).join(" ");
    (variables, format!("& $EKSBootstrapScriptFile {arguments} 3>&1 4>&1 5>&1 6>&1"))
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
