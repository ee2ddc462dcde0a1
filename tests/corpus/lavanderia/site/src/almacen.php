<?php
// Cada tabla es un fichero JSON con una lista de filas.
const DATOS = __DIR__ . '/../datos';

function leer(string $tabla): array
{
    return json_decode(file_get_contents(DATOS . "/$tabla.json"), true, 16, JSON_THROW_ON_ERROR);
}

function guardar(string $tabla, array $filas): void
{
    $json = json_encode(array_values($filas), JSON_PRETTY_PRINT | JSON_UNESCAPED_UNICODE | JSON_THROW_ON_ERROR);
    file_put_contents(DATOS . "/$tabla.json", $json . "\n", LOCK_EX);
}

function donde(string $tabla, string $campo, mixed $valor): array
{
    return array_values(array_filter(leer($tabla), fn($fila) => $fila[$campo] === $valor));
}

function buscar(string $tabla, int $id): ?array
{
    return donde($tabla, 'id', $id)[0] ?? null;
}

function insertar(string $tabla, array $fila): int
{
    $filas = leer($tabla);
    $id = max([0, ...array_column($filas, 'id')]) + 1;
    guardar($tabla, [...$filas, ['id' => $id] + $fila]);
    return $id;
}

function actualizar(string $tabla, int $id, array $cambios): void
{
    guardar($tabla, array_map(fn($fila) => $fila['id'] === $id ? array_merge($fila, $cambios) : $fila, leer($tabla)));
}
