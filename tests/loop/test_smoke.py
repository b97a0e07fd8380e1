def test_install(cloud):
    cloud.install("cobaltcore", agent=True)
    print(cloud.operator.logs(), [s for s in cloud.operator.samples() if "engine" in s.name and "bucket" not in s.name])
