<p role="alert"><?= h($tekst) ?></p>
