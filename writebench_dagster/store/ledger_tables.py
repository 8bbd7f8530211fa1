"""The tables of the SQL database. A change here needs a migration."""

import sqlalchemy as sa

metadata = sa.MetaData()
calls = sa.Table(
    "writebench_calls",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("key", sa.String, nullable=False, index=True),
    sa.Column("claim", sa.String, nullable=False),
    sa.Column("state", sa.String, nullable=False),  # answered or lost
    sa.Column("retired", sa.Boolean, nullable=False, default=False),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("scope", sa.String, nullable=False),
    sa.Column("suite", sa.String, nullable=False),
    sa.Column("stage", sa.String, nullable=False),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("provider", sa.String, nullable=False),
    sa.Column("cost_usd", sa.Double),  # null when unknown
    sa.Column("charged_usd", sa.Double, nullable=False),  # what the budget was charged
    sa.Column("latency", sa.Double),
    sa.Column("max_tokens", sa.Integer),
    sa.Column("input_tokens", sa.Integer),
    sa.Column("output_tokens", sa.Integer),
    sa.Column("reply", sa.Text),
    sa.Column("url", sa.String),
    sa.Column("request", sa.Text),
    sa.Column("response", sa.Text),
)
claims = sa.Table(
    "writebench_claims",
    metadata,
    sa.Column("key", sa.String, primary_key=True),
    sa.Column("claim", sa.String, nullable=False),
    sa.Column("worker", sa.String, nullable=False),
    sa.Column("scope", sa.String, nullable=False),
    sa.Column("suite", sa.String, nullable=False),
    sa.Column("stage", sa.String, nullable=False),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("provider", sa.String, nullable=False),
    sa.Column("reserved_usd", sa.Double, nullable=False),
)
batches = sa.Table(  # those that are out; `store.batches.Submission` describes the columns
    "writebench_batches",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("scope", sa.String, nullable=False),
    sa.Column("suite", sa.String, nullable=False),
    sa.Column("stage", sa.String, nullable=False),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("provider", sa.String, nullable=False),
    sa.Column("terms", sa.Text, nullable=False),
    sa.Column("worker", sa.String),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("reserved_usd", sa.Double, nullable=False),
    sa.Column("is_sent", sa.Boolean, nullable=False),
    sa.Column("remote_id", sa.String),
    sa.Column("doubted_at", sa.Double),
)
batched = sa.Table(
    "writebench_batched_calls",
    metadata,
    sa.Column("key", sa.String, primary_key=True),
    sa.Column("batch", sa.String, index=True),  # null once it has come back with no reply
    sa.Column("reserved_usd", sa.Double, nullable=False),
    sa.Column("details", sa.Text, nullable=False),
)
spend = sa.Table(
    "writebench_spend",
    metadata,
    sa.Column("scope", sa.String, primary_key=True),
    sa.Column("usd", sa.Double, nullable=False),
)
workers = sa.Table(
    "writebench_workers",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("host", sa.String, nullable=False),
    sa.Column("pid", sa.Integer, nullable=False),
    sa.Column("seen", sa.Double, nullable=False),
)
locks = sa.Table(
    "writebench_locks",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("worker", sa.String, nullable=False),
)
documents = sa.Table(
    "writebench_documents",
    metadata,
    sa.Column("shelf", sa.String, primary_key=True),  # the collection
    sa.Column("key", sa.String, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)
