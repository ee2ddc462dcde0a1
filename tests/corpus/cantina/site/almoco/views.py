from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import F
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from .forms import ContatoForm, FichaForm, PedidoForm, RecargaForm
from .models import Aluno, Pedido, Prato


def formulario(request, titulo, form, botao):
    return render(request, "formulario.html", {"titulo": titulo, "form": form, "botao": botao})


def exigir_equipe(request):
    if not request.user.is_staff:
        raise PermissionDenied


@login_required
def cardapio(request):
    busca = request.GET.get("busca", "").strip()
    pratos = Prato.objects.filter(nome__icontains=busca).order_by("dia", "nome")
    return render(request, "cardapio.html", {"pratos": pratos, "busca": busca})


@login_required
def pedir(request, prato_id):
    prato = get_object_or_404(Prato, pk=prato_id)
    form = PedidoForm(request.POST or None, responsavel=request.user)
    if form.is_valid():
        pedido = form.save(commit=False)
        pedido.prato = prato
        pedido.total = prato.preco * pedido.quantidade
        if pedido.quantidade > prato.restantes():
            form.add_error("quantidade", "Não há porções suficientes.")
        elif pedido.total > pedido.aluno.saldo:
            form.add_error(None, "Saldo insuficiente. Faça uma recarga.")
        else:
            with transaction.atomic():
                pedido.save()
                Aluno.objects.filter(pk=pedido.aluno_id).update(saldo=F("saldo") - pedido.total)
            texto = f"{pedido.quantidade} x {prato.nome} para {pedido.aluno} em {prato.dia:%d/%m}: R$ {pedido.total}"
            send_mail("Pedido confirmado", texto, None, [request.user.email])
            messages.success(request, "Pedido confirmado.")
            return redirect("pedidos")
    return formulario(request, prato.nome, form, "Confirmar pedido")


@login_required
def pedidos(request):
    lista = Pedido.objects.filter(aluno__responsavel=request.user).order_by("prato__dia", "pk")
    return render(request, "pedidos.html", {"pedidos": lista})


@login_required
@require_POST
@transaction.atomic
def cancelar(request, pk):
    pedido = get_object_or_404(Pedido, pk=pk, aluno__responsavel=request.user, situacao="aberto")
    pedido.situacao = "cancelado"
    pedido.save()
    Aluno.objects.filter(pk=pedido.aluno_id).update(saldo=F("saldo") + pedido.total)
    messages.success(request, "Pedido cancelado. O valor voltou para o saldo.")
    return redirect("pedidos")


@login_required
def alunos(request):
    return render(request, "alunos.html", {"alunos": request.user.alunos.order_by("nome")})


@login_required
def ficha(request, pk):
    aluno = get_object_or_404(Aluno, pk=pk, responsavel=request.user)
    form = FichaForm(request.POST or None, instance=aluno)
    if form.is_valid():
        form.save()
        if "alergias" in form.changed_data:
            aviso = f"{aluno.nome} ({aluno.turma}): {aluno.alergias or 'nenhuma'}"
            send_mail("Alergias atualizadas", aviso, None, [settings.EMAIL_COZINHA])
        messages.success(request, "Ficha atualizada.")
        return redirect("alunos")
    return formulario(request, f"Ficha de {aluno.nome}", form, "Salvar ficha")


@login_required
def recarga(request, pk):
    aluno = get_object_or_404(request.user.alunos, pk=pk)
    form = RecargaForm(request.POST or None)
    if form.is_valid():
        valor = form.cleaned_data["valor"]
        Aluno.objects.filter(pk=aluno.pk).update(saldo=F("saldo") + valor)
        cobranca = f"Incluir R$ {valor:.2f} na mensalidade de {aluno.nome}."
        send_mail("Recarga da cantina", cobranca, None, [settings.EMAIL_TESOURARIA, request.user.email])
        messages.success(request, "Recarga feita. O valor virá na próxima mensalidade.")
        return redirect("alunos")
    return formulario(request, f"Recarga para {aluno.nome}", form, "Recarregar")


@login_required
def cozinha(request):
    exigir_equipe(request)
    fila = Pedido.objects.filter(situacao="aberto").order_by("prato__dia", "turno")
    return render(request, "cozinha.html", {"fila": fila})


@login_required
@require_POST
def entregar(request, pk):
    exigir_equipe(request)
    pedido = get_object_or_404(Pedido, pk=pk, situacao="aberto")
    pedido.situacao = "entregue"
    pedido.save(update_fields=["situacao"])
    messages.success(request, "Entrega registrada.")
    return redirect("cozinha")


@login_required
def contato(request):
    form = ContatoForm(request.POST or None)
    if form.is_valid():
        corpo = f"{form.cleaned_data['assunto']}\n\n{form.cleaned_data['mensagem']}\n\n{request.user.email}"
        send_mail("Mensagem pelo site", corpo, None, [settings.EMAIL_COZINHA])
        messages.success(request, "Mensagem enviada.")
        return redirect("cardapio")
    return formulario(request, "Fale conosco", form, "Enviar")
