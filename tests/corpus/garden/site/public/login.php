<?php
require __DIR__ . '/../lib/app.php';

if ($_SERVER['REQUEST_METHOD'] === 'POST') {
    require_post();
    $username = strtolower(posted('username'));
    $account = $db['users'][$username] ?? null;
    if ($account && password_verify(posted('password'), $account['hash'])) {
        session_regenerate_id(true);
        $_SESSION['user'] = $username;
        redirect('/plants.php', "Hello, {$account['name']}.");
    }
    http_response_code(401);
    $errors = ['Wrong username or password.'];
}
$title = 'Members';
require __DIR__ . '/../lib/header.php';
?>
<form method="post" action="/login.php">
  <?= csrf_field() ?>
  <label>Username <input name="username" required></label>
  <label>Password <input name="password" type="password" required></label>
  <button>Continue</button>
</form>
<?php require __DIR__ . '/../lib/footer.php';
