"""Starts a Kubernetes control plane on loopback: control_plane.py WEBHOOK_PORT

It prints the API server's port, and the port of a plain HTTP proxy to it for the front's own use.
"""

import json
import secrets
import ssl
import sys
import urllib.request
from pathlib import Path

from supervisor import TOOLS, Supervisor, free_ports, is_listening

BIN, PKI = TOOLS / "kubernetes/bin", TOOLS / "client/pki"
CONTROLLERS = (
    "namespace,garbagecollector,serviceaccount,root-ca-cert-publisher,clusterrole-aggregation,deployment,replicaset,"
    "daemonset,statefulset,job,disruption,pvc-protection,pv-protection"
)


def kubeconfig(path: Path, cluster: dict[str, str], user: dict[str, str]) -> Path:
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "only", "cluster": cluster}],
        "users": [{"name": "only", "user": user}],
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "current-context": "only",
    }
    path.write_text(json.dumps(config))
    return path


def answers(url: str, token: str) -> bool:
    handler = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=PKI / "ca.crt"))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), handler)
    try:
        opener.open(urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})).close()
    except OSError:
        return False
    return True


def main(webhook_port: str) -> None:
    supervisor, token = Supervisor(), secrets.token_hex()
    folder, (etcd, peer, api, proxy) = supervisor.folder, free_ports(4)
    etcd_url, peer_url, api_url = f"http://127.0.0.1:{etcd}", f"http://127.0.0.1:{peer}", f"https://127.0.0.1:{api}"
    webhook = kubeconfig(folder / "webhook", {"server": f"http://127.0.0.1:{webhook_port}/"}, {})
    admin = kubeconfig(
        folder / "admin", {"server": api_url, "certificate-authority": f"{PKI}/ca.crt"}, {"token": token}
    )
    (folder / "tokens").write_text(f"{token},eks:sandbox,0,system:masters\n")

    def start(program: Path, **flags: object) -> None:
        supervisor.start([program, *(f"--{name.replace('_', '-')}={value}" for name, value in flags.items())])

    start(
        BIN / "etcd",
        listen_client_urls=etcd_url,
        advertise_client_urls=etcd_url,
        listen_peer_urls=peer_url,
        initial_advertise_peer_urls=peer_url,
        initial_cluster=f"default={peer_url}",
        heartbeat_interval=20,
        election_timeout=100,
        unsafe_no_fsync="true",
    )
    supervisor.wait_for(lambda: is_listening(etcd))
    start(
        BIN / "kube-apiserver",
        etcd_servers=etcd_url,
        bind_address="127.0.0.1",
        advertise_address="127.0.0.1",
        endpoint_reconciler_type="none",
        secure_port=api,
        tls_cert_file=PKI / "server.crt",
        tls_private_key_file=PKI / "server.key",
        service_account_issuer=api_url,
        service_account_key_file=PKI / "server.key",
        service_account_signing_key_file=PKI / "server.key",
        service_cluster_ip_range="172.20.0.0/16",
        token_auth_file=folder / "tokens",
        authentication_token_webhook_config_file=webhook,
        authentication_token_webhook_version="v1",
        authentication_token_webhook_cache_ttl="0s",
        authorization_mode="RBAC,Webhook",
        authorization_webhook_config_file=webhook,
        authorization_webhook_version="v1",
        allow_privileged="true",
        # No pod runs, so no webhook could answer; and no kubelet reports in, so nodes would stay tainted.
        disable_admission_plugins="MutatingAdmissionWebhook,ValidatingAdmissionWebhook,TaintNodesByCondition",
    )
    supervisor.wait_for(lambda: answers(f"{api_url}/readyz", token))
    start(
        BIN / "kube-controller-manager",
        kubeconfig=admin,
        controllers=CONTROLLERS,
        leader_elect="false",
        secure_port=0,
        kube_api_qps=200,
        kube_api_burst=400,
    )
    supervisor.start([TOOLS / "kubectl/bin/kubectl", "proxy", f"--kubeconfig={admin}", f"--port={proxy}"])
    account = f"{api_url}/api/v1/namespaces/default/serviceaccounts/default"
    supervisor.wait_for(lambda: is_listening(proxy) and answers(account, token))
    supervisor.announce(api, proxy)


if __name__ == "__main__":
    main(sys.argv[1])
