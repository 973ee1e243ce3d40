"""Everything drawn. matplotlib is imported only when a picture is asked for."""
