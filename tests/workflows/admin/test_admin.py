from testkit.harness import PASSWORD, days_ago, ok, refused, unique


def test_an_admin_adds_staff_who_set_their_own_password(site):
    admin, username = site.admin(), unique("doc")
    new = {"username": username, "name": "Dr Lee", "email": f"{username}@example.org"}
    admin.submit("/admin/users", role="clinician", **new)
    login = {"username": username, "password": PASSWORD}
    refused(site.visitor().post("/auth/token", data=login), 401)

    link = admin.submit(f"/admin/users/{username}/reset-link")
    site.visitor().submit("/auth/reset", token=link["token"], new_password=PASSWORD)
    ok(site.visitor().post("/auth/token", data=login))
    (found,) = admin.read("/admin/users", q=username.upper(), role="clinician")["items"]
    assert found.items() >= new.items()
    refused(admin.patch(f"/admin/users/{admin.username}", json={"active": False}), 409)


def test_a_leavers_patients_show_as_unattended_until_the_caseload_moves(new_site):
    site = new_site()
    admin, leaver, taker = site.admin(), site.clinician(), site.clinician()
    calm, ill, shared = (site.patient(leaver) for _ in range(3))
    ok(admin.put(f"{shared.path}/care-team/{taker.username}"))
    ill.submit(f"{ill.path}/symptoms", fever=True)

    def unattended():
        return [(it["id"], it["level"]) for it in admin.read("/admin/unattended-patients")["items"]]

    assert unattended() == []
    ok(admin.patch(f"/admin/users/{leaver.username}", json={"active": False}))
    assert unattended() == [(ill.id, "immediate"), (calm.id, None)]

    move = {"from_username": leaver.username, "to_username": taker.username}
    assert admin.submit("/admin/caseload-moves", **move) == {"patients": 3}
    assert unattended() == []
    assert [row["patient_id"] for row in taker.read("/worklist")["items"]] == [ill.id]
    assert [it["id"] for it in admin.read(f"{calm.path}/access")["care_team"]] == [taker.user_id]

    ok(calm.upload())
    queue = admin.read("/admin/queue")
    assert (queue["queued"], queue["oldest_waiting_since"] is not None) == (1, True)


def test_the_audit_log_is_queried_by_patient_actor_action_and_time(site, patient, nurse):
    scan = patient.scan(2)
    reply = nurse.get(f"/scans/{scan['id']}")
    admin = site.admin()

    def actions(**filters):
        log = admin.read("/admin/audit", patient_id=patient.id, **filters)["items"]
        return [it["action"] for it in log]

    assert actions(action="scan.") == ["scan.read", "scan.read", "scan.analyse", "scan.upload"]
    assert actions(until=days_ago(1)) == []
    (entry,) = admin.read("/admin/audit", username=nurse.username, since=days_ago(1))["items"]
    assert (entry["subject_id"], entry["request_id"]) == (scan["id"], reply.headers["X-Request-Id"])
