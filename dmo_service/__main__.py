from dmo_service.cli.main import app

app(prog_name="dmo")
