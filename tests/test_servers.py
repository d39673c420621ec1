import pytest
import sqlalchemy as sa


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_postgres_comes_back_with_its_data(postgres, end):
    engine = sa.create_engine(postgres.create_database(), poolclass=sa.NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE kept AS SELECT 7 AS number")
    getattr(postgres, end)()
    try:
        with pytest.raises(sa.exc.OperationalError):
            engine.connect()
    finally:
        postgres.start()
    with engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT number FROM kept").scalar() == 7
