"""Downloads what the tests need, and builds Java's start-up cache, which halves each of their many starts of Neo4j.

Left to itself the cache is built only when a core is idle, and the tests leave none idle.
"""

from qa_agent.models.pretrained import load_encoder
from qa_agent.server import aot_cache, jars, java

load_encoder()
java.fetch()
jars.fetch(jars.pinned(), jars.cache())
aot_cache.build()
