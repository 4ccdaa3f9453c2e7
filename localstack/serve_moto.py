"""Serves moto's own application on loopback, without an access log: serve_moto.py PORT"""

import logging
import sys

from moto.server import main  # type: ignore[import-not-found,unused-ignore]

if __name__ == "__main__":
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    main(["-H", "127.0.0.1", "-p", sys.argv[1]])
