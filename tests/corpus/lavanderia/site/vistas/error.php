<p><a href="/">Volver al inicio</a></p>
