from django.conf import settings
from django.db import models


class Aluno(models.Model):
    responsavel = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="alunos")
    nome = models.CharField(max_length=60)
    turma = models.CharField(max_length=8)
    alergias = models.CharField(max_length=120, blank=True)
    vegetariano = models.BooleanField(default=False)
    saldo = models.DecimalField(max_digits=7, decimal_places=2, default=0)

    def __str__(self):
        return self.nome


class Prato(models.Model):
    dia = models.DateField()
    nome = models.CharField(max_length=80)
    preco = models.DecimalField(max_digits=5, decimal_places=2)
    porcoes = models.PositiveIntegerField()

    def restantes(self):
        return self.porcoes - sum(p.quantidade for p in self.pedidos.exclude(situacao="cancelado"))


class Pedido(models.Model):
    TURNOS = (("1", "11h30"), ("2", "12h20"), ("3", "13h10"))

    aluno = models.ForeignKey(Aluno, models.CASCADE, related_name="pedidos")
    prato = models.ForeignKey(Prato, models.PROTECT, related_name="pedidos")
    quantidade = models.PositiveIntegerField(default=1)
    turno = models.CharField(max_length=1, choices=TURNOS, default="1")
    observacao = models.CharField("observação", max_length=100, blank=True)
    total = models.DecimalField(max_digits=6, decimal_places=2)
    situacao = models.CharField(max_length=10, default="aberto")
