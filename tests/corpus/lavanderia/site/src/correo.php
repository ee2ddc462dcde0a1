<?php
const CORREO_TIENDA = 'mostrador@laespuma.example';

function enviar_correo(string $para, string $asunto, string $texto): bool
{
    $smtp = @fsockopen(getenv('SMTP_HOST') ?: '127.0.0.1', (int) (getenv('SMTP_PORT') ?: 1025), $codigo, $error, 2);
    if (!$smtp) {
        error_log("Sin correo para $para: $error");
        return false;
    }
    stream_set_timeout($smtp, 2);
    $mensaje = implode("\r\n", [
        'From: La Espuma <' . CORREO_TIENDA . '>', "To: $para", 'Subject: =?UTF-8?B?' . base64_encode($asunto) . '?=',
        'MIME-Version: 1.0', 'Content-Type: text/plain; charset=UTF-8', 'Content-Transfer-Encoding: 8bit', '',
        preg_replace(['/\r\n|\r|\n/', '/^\./m'], ["\r\n", '..'], $texto), '.',
    ]);
    foreach ([null, 'HELO laespuma.example', 'MAIL FROM:<' . CORREO_TIENDA . '>', "RCPT TO:<$para>", 'DATA', $mensaje] as $orden) {
        if ($orden !== null) {
            fwrite($smtp, "$orden\r\n");
        }
        do {
            $linea = (string) fgets($smtp);
        } while (($linea[3] ?? '') === '-');
        if (!preg_match('/^[23]/', $linea)) {
            error_log("Correo para $para rechazado: $linea");
            fclose($smtp);
            return false;
        }
    }
    fwrite($smtp, "QUIT\r\n");
    fclose($smtp);
    return true;
}
