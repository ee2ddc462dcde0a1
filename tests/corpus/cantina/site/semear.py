"""Cria o banco com os dados de demonstração."""

import os

import django
from django.core.management import call_command


def semear():
    from django.contrib.auth.models import User

    from almoco.models import Aluno, Pedido, Prato

    if User.objects.exists():
        return
    marta = User.objects.create_user("marta", "marta@familia.example", "goiabada12")
    paulo = User.objects.create_user("paulo", "paulo@familia.example", "tapioca34")
    User.objects.create_user("cida", "cida@ipeamarelo.example", "panela56", is_staff=True)
    novo = Aluno.objects.create
    luiza = novo(responsavel=marta, nome="Luiza Prado", turma="3A", saldo="80.00")
    novo(responsavel=marta, nome="Tiago Prado", turma="6B", saldo="45.00", alergias="camarão")
    davi = novo(responsavel=paulo, nome="Davi Nunes", turma="4A", saldo="22.50", vegetariano=True)
    prato = Prato.objects.create
    frango = prato(dia="2031-03-10", nome="Frango com quiabo", preco="14.50", porcoes=40)
    lasanha = prato(dia="2031-03-11", nome="Lasanha de berinjela", preco="13.75", porcoes=30)
    prato(dia="2031-03-12", nome="Escondidinho de carne", preco="15.90", porcoes=35)
    prato(dia="2031-03-13", nome="Moqueca de banana", preco="12.00", porcoes=2)
    Pedido.objects.create(aluno=luiza, prato=frango, total="14.50")
    Pedido.objects.create(aluno=davi, prato=lasanha, quantidade=2, turno="2", total="27.50")
    Pedido.objects.create(aluno=luiza, prato=lasanha, total="13.75", situacao="cancelado")


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "escola.settings")
    django.setup()
    call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)
    semear()
