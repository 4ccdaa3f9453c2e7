"""Judges the account's policies with moto's evaluator. That cannot judge conditions, so they are listed apart."""

import json
from typing import Any

import boto3
from moto.iam.access_control import IAMPolicy, PermissionResult

iam = boto3.client("iam")


def documents(role: str) -> list[Any]:
    arns = [one["PolicyArn"] for one in iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]]
    versions = [(arn, iam.get_policy(PolicyArn=arn)["Policy"]["DefaultVersionId"]) for arn in arns]
    return [iam.get_policy_version(PolicyArn=arn, VersionId=v)["PolicyVersion"]["Document"] for arn, v in versions]


class Role:
    def __init__(self, name: str) -> None:
        self.name = name
        self.statements = [statement for document in documents(name) for statement in document["Statement"]]

    def conditions(self, action: str, resource: str) -> list[Any]:
        """The condition of each statement that permits the request: empty if none does, None for one that has none."""

        def permits(statement: dict[str, Any]) -> bool:
            plain = {key: value for key, value in statement.items() if key != "Condition"}
            result = IAMPolicy(json.dumps({"Statement": [plain]})).is_action_permitted(action, resource)
            return bool(result == PermissionResult.PERMITTED)

        return [statement.get("Condition") for statement in self.statements if permits(statement)]

    def may(self, actions: str, resource: str, condition: Any = None) -> "Role":
        for action in actions.split():
            found = self.conditions(action, resource)
            assert found and all(one == condition for one in found), (self.name, action, resource, found)
        return self

    def may_not(self, actions: str, resource: str) -> "Role":
        for action in actions.split():
            assert not self.conditions(action, resource), (self.name, action, resource)
        return self
