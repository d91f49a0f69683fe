"""Other machines as workers. Dask is imported only when there is an address."""

from contextlib import AbstractContextManager, nullcontext

from inkdigit.errors import needs_extra
from inkdigit.parallel import Workers


def cluster_at(address: str | None) -> AbstractContextManager[Workers | None]:
    if address is None:
        return nullcontext()
    with needs_extra("cluster", "A cluster"):
        from inkdigit.cluster.client import Cluster
    return Cluster(address).connected()
