// biome-ignore-all lint/correctness/noUnusedFunctionParameters: callbacks keep their usual signatures.
const $ = (id) => document.getElementById(id);
const esc = (t) => String(t).replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`);
const euros = (c) => (c / 100).toFixed(2).replace('.', ',') + ' €';
const centimos = (t) => Math.round(Number(t.replace(',', '.')) * 100);
const tabla = (filas, celdas) => `<table>${filas.map((f) => `<tr><td>${celdas(f).join('</td><td>')}</td></tr>`).join('')}</table>`;
const boton = (accion, id, texto) => `<form data-accion="${accion}" data-id="${id}"><button>${texto}</button></form>`;
const opciones = (filas) => filas.map((f) => `<option value="${f.id}">${esc(f.nombre)}</option>`).join('');
let yo = null;

async function api(metodo, ruta, datos) {
  const r = await fetch('/api' + ruta, { method: metodo, headers: { 'Content-Type': 'application/json' }, body: datos && JSON.stringify(datos) });
  const cuerpo = await r.json();
  if (!r.ok) throw new Error(cuerpo.error);
  return cuerpo;
}

const vistas = {
  entrar: () => `<form data-accion="entrar"><label>Usuario <input name="usuario" required></label>
    <label>Contraseña <input name="clave" type="password" required></label><button>Entrar</button></form>`,
  tienda: async () => tabla(await api('GET', '/productos'), (p) => [esc(p.nombre), euros(p.precio), `quedan ${p.existencias}`,
    `<form data-accion="pedir" data-id="${p.id}"><input name="cantidad" type="number" min="1" value="1" aria-label="Unidades de ${esc(p.nombre)}">
     <button>Pedir</button></form>`]),
  pedidos: async () => tabla(await api('GET', '/pedidos'), (p) => [esc(p.producto), `${p.cantidad} ud.`, euros(p.importe), p.estado,
    p.estado === 'pendiente' ? boton('anular', p.id, 'Anular') : '']),
  datos: () => `<form data-accion="guardar"><label>Dirección <input name="direccion" value="${esc(yo.direccion)}" required></label>
    <label>Alergias <input name="alergias" value="${esc(yo.alergias)}"></label><button>Guardar</button></form>`,
  reparto: async () => tabla(await api('GET', '/reparto'), (p) => [esc(p.socio), esc(p.direccion), `${p.cantidad} × ${esc(p.producto)}`,
    esc(p.alergias), boton('entregar', p.id, 'Entregar')]),
  async caja() {
    const [socios, productos] = await Promise.all([api('GET', '/socios'), api('GET', '/productos')]);
    return `${tabla(socios, (s) => [esc(s.nombre), euros(s.saldo)])}
      <form data-accion="recargar"><label for="socio">Socio</label><select id="socio" name="socio">${opciones(socios)}</select>
        <label>Importe en euros <input name="importe" inputmode="decimal" required></label><button>Recargar</button></form>
      <form data-accion="precio"><label for="producto">Producto</label><select id="producto" name="producto">${opciones(productos)}</select>
        <label>Nuevo precio <input name="precio" inputmode="decimal" required></label><button>Cambiar precio</button></form>`;
  },
};

// Cada acción recibe los campos del formulario y su data-id, y devuelve el aviso.
const acciones = {
  entrar: (f) => api('POST', '/sesion', f).then(() => ''),
  salir: () => api('DELETE', '/sesion').then(() => 'Hasta pronto'),
  pedir: (f, id) => api('POST', `/productos/${id}/pedidos`, { cantidad: Number(f.cantidad) }).then(() => 'Pedido anotado'),
  anular: (f, id) => api('POST', `/pedidos/${id}/anular`).then(() => 'Pedido anulado'),
  guardar: (f) => api('PUT', '/yo', f).then(() => 'Datos guardados'),
  entregar: (f, id) => api('POST', `/pedidos/${id}/entregar`).then(() => 'Entrega registrada'),
  recargar: (f) => api('POST', `/socios/${f.socio}/recargas`, { importe: centimos(f.importe) }).then(() => 'Recarga hecha'),
  precio: (f) => api('PATCH', `/productos/${f.producto}`, { precio: centimos(f.precio) }).then(() => 'Precio actualizado'),
};

let turno = 0;
async function pintar(aviso = '') {
  const mio = ++turno;
  let html = '';
  try {
    yo = await api('GET', '/yo');
    html = await (yo ? vistas[location.hash.slice(1)] || vistas.tienda : vistas.entrar)();
  } catch (error) {
    aviso = error.message;
  }
  if (mio !== turno) return;
  $('menu').innerHTML = !yo ? '' : `<a href="#tienda">Tienda</a><a href="#pedidos">Mis pedidos</a><a href="#datos">Mis datos</a>
    ${yo.gestor ? '<a href="#reparto">Reparto</a><a href="#caja">Caja</a>' : ''}
    <span>${esc(yo.nombre)}, saldo ${euros(yo.saldo)}</span>${boton('salir', '', 'Salir')}`;
  $('vista').innerHTML = html;
  $('aviso').textContent = aviso;
}

document.addEventListener('submit', async (evento) => {
  evento.preventDefault();
  const { accion, id } = evento.target.dataset;
  try {
    await pintar(await acciones[accion](Object.fromEntries(new FormData(evento.target)), id));
  } catch (error) {
    $('aviso').textContent = error.message;
  }
});
addEventListener('hashchange', () => { $('vista').innerHTML = ''; pintar(); });
pintar();
