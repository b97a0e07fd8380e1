"""The types that the kinds share, in one place to import from."""

from crds.backends import Account, Cache, Database, DatabaseTls, Messaging, MessagingTls
from crds.references import ExtraMount, LocalRef, NamedRef, SecretRef, SecretStoreRef
from crds.workloads import Autoscaling, Budget, Deployment, Image, Jobs, Logging, Uwsgi, VerticalAutoscaling

__all__ = [
    "Account",
    "Autoscaling",
    "Budget",
    "Cache",
    "Database",
    "DatabaseTls",
    "Deployment",
    "ExtraMount",
    "Image",
    "Jobs",
    "LocalRef",
    "Logging",
    "Messaging",
    "MessagingTls",
    "NamedRef",
    "SecretRef",
    "SecretStoreRef",
    "Uwsgi",
    "VerticalAutoscaling",
]
