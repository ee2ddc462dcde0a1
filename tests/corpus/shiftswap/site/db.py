import hashlib
import os

import pg8000.native


class Database:
    """One connection and one transaction; rolls back if the block raises."""

    def __enter__(self):
        self.conn = pg8000.native.Connection(
            "postgres", host=os.environ.get("DB_HOST", "127.0.0.1"), database="postgres"
        )
        self.conn.run("BEGIN")
        return self

    def __exit__(self, kind, error, trace):
        try:
            self.conn.run("ROLLBACK" if kind else "COMMIT")
        finally:
            self.conn.close()

    def run(self, sql, **params):
        rows = self.conn.run(sql, **params) or []
        names = [column["name"] for column in self.conn.columns or []]
        return [dict(zip(names, row)) for row in rows]

    def one(self, sql, **params):
        rows = self.run(sql, **params)
        return rows[0] if rows else None


def hash_password(password, salt):
    return hashlib.pbkdf2_hmac("sha256", password.encode(), salt.encode(), 500).hex()
