<p role="alert"><?= h($motivo) ?></p>
