"""Local models on the GPUs of a Ray cluster. See docs/cluster.md."""

from venire.providers.cluster.cluster import Cluster, ray_cluster

__all__ = ["Cluster", "ray_cluster"]
