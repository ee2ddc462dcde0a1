from html import escape


def describe(shift):
    return f"{shift['station']}, {shift['day']:%a %d %b} at {shift['starts']:%H:%M} ({shift['hours']} h)"


def form(req, action, button, fields=""):
    return (
        f'<form method="post" action="{action}"><input type="hidden" name="csrf" value="{req.session["csrf"]}">'
        f"{fields}<button>{button}</button></form>"
    )


def layout(req, title, body):
    nav = ""
    if req.user:
        nav = '<a href="/">My shifts</a> <a href="/board">Swap board</a> <a href="/profile">Profile</a> '
        if req.user["manager"]:
            nav += '<a href="/approvals">Approvals</a>'
        nav += form(req, "/logout", "Sign out")
    notice = escape(req.session.pop("notice", ""))
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{escape(title)} - Shiftswap</title></head>'
        f'<body><nav>{nav}</nav><main><h1>{escape(title)}</h1><p role="status">{notice}</p>{body}</main></body></html>'
    )


def table(rows, empty):
    cells = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table>{cells}</table>" if rows else f"<p>{empty}</p>"


def login(req):
    fields = (
        '<label>Email <input name="email" type="email" required></label>'
        '<label>Password <input name="password" type="password" required></label>'
    )
    return layout(req, "Welcome", form(req, "/login", "Sign in", fields))


def my_shifts(req, shifts):
    rows = []
    for shift in shifts:
        if shift["status"] == "open":
            action = form(req, f"/swaps/{shift['swap_id']}/withdraw", "Withdraw")
        elif shift["status"] == "claimed":
            action = "Waiting for a manager"
        else:
            action = f'<a href="/shifts/{shift["id"]}/offer">Offer</a>'
        rows.append([escape(describe(shift)), action])
    return layout(req, f"Rota for {req.user['name']}", table(rows, "You have no shifts."))


def offer(req, shift):
    fields = '<label>Reason <input name="reason" required></label>'
    body = f"<p>{escape(describe(shift))}</p>" + form(req, f"/shifts/{shift['id']}/offer", "Post offer", fields)
    return layout(req, "Give up a shift", body)


def board(req, swaps):
    rows = []
    for swap in swaps:
        mine = swap["offered_by"] == req.user["id"]
        action = "Yours" if mine else form(req, f"/swaps/{swap['id']}/claim", "Take shift")
        rows.append([escape(describe(swap)), escape(swap["owner"]), escape(swap["reason"]), action])
    return layout(req, "Shifts on offer", table(rows, "Nothing is on offer."))


def approvals(req, swaps):
    rows = [
        [
            escape(describe(swap)),
            escape(f"{swap['owner']} to {swap['taker']}"),
            form(req, f"/swaps/{swap['id']}/approve", "Approve"),
            form(req, f"/swaps/{swap['id']}/decline", "Decline"),
        ]
        for swap in swaps
    ]
    return layout(req, "Swaps to decide", table(rows, "Nothing is waiting."))


def profile(req):
    fields = f'<label>Phone <input name="phone" value="{escape(req.user["phone"])}"></label>'
    return layout(req, "Your details", form(req, "/profile", "Save", fields))
