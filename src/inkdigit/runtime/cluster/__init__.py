"""Other machines as workers. Dask is imported only when there is an address."""

from contextlib import AbstractContextManager, nullcontext

from inkdigit.runtime.errors import needs_extra
from inkdigit.runtime.parallel import Workers


def cluster_at(address: str | None) -> AbstractContextManager[Workers | None]:
    if address is None:
        return nullcontext()
    with needs_extra("cluster", "A cluster"):
        from inkdigit.runtime.cluster.client import Cluster
    return Cluster(address).connected()
